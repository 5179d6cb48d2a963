<script lang="ts">
  import type { Snippet } from "svelte";
  import Path from "./Path.svelte";

  let { title, subtitle, children }: { title: string; subtitle: string; children?: Snippet } =
    $props();
</script>

<header class="row fixed" data-tauri-drag-region>
  <div class="grow">
    <h1 class="clip">{title}</h1>
    <div class="dim small"><Path text={subtitle} /></div>
  </div>
  {@render children?.()}
</header>

<style>
  header {
    height: 52px;
    padding: 0 16px 0 20px;
    border-bottom: 1px solid var(--line);
  }
  /* Presses fall through to the header, which moves the window. */
  .grow {
    pointer-events: none;
  }
</style>
