<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";

  interface Props {
    title: string;
    note?: string;
    add?: { label: string; start: () => void };
    children: Snippet;
  }
  let { title, note, add, children }: Props = $props();
</script>

<section aria-label={title}>
  <header class="row">
    <div class="grow">
      <h2>{title}</h2>
      {#if note}<p class="dim small">{note}</p>{/if}
    </div>
    {#if add}<button class="link" onclick={add.start}>
        <Icon name="plus" size={11} />{add.label}
      </button>{/if}
  </header>
  <div class="card">{@render children()}</div>
</section>

<style>
  header {
    align-items: flex-end;
    margin: 0 8px 7px 12px;
  }
</style>
