<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon, { type IconName } from "./Icon.svelte";

  let { icon, title, children }: { icon: IconName; title: string; children?: Snippet } = $props();
</script>

<div class="column grow">
  <span><Icon name={icon} size={44} /></span>
  <h2>{title}</h2>
  {@render children?.()}
</div>

<style>
  div {
    align-items: center;
    align-self: center;
    justify-content: center;
    gap: 10px;
    max-width: 420px;
    padding: 24px 24px 56px;
    color: var(--dim);
    text-align: center;
  }
  span {
    opacity: 0.6;
  }
  h2 {
    color: var(--text);
    font-size: 15px;
  }
</style>
