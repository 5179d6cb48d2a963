<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";

  interface Props {
    tone: "question" | "warning" | "error";
    title?: string;
    children: Snippet;
  }
  let { tone, title, children }: Props = $props();
</script>

<section class={tone} aria-label={title ?? "Warning"}>
  <span><Icon name={tone === "question" ? "question" : "warning"} size={18} /></span>
  <div class="grow">
    {#if title}<h2 class="text">{title}</h2>{/if}
    {@render children()}
  </div>
</section>

<style>
  section {
    display: flex;
    flex: none;
    gap: 10px;
    padding: 11px 20px;
    border-bottom: 1px solid var(--line);
    background: color-mix(in srgb, var(--tone) 10%, var(--page));
  }
  span {
    flex: none;
    color: var(--tone);
  }
  div {
    display: grid;
    gap: 3px;
  }
  .question {
    --tone: var(--link);
  }
  .warning {
    --tone: var(--orange);
  }
  .error {
    --tone: var(--red);
  }
</style>
