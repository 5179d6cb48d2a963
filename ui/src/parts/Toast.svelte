<script lang="ts">
  import { store, undo } from "../store.svelte";
  import Icon from "./Icon.svelte";

  const SHOWN_MS = 10_000;

  $effect(() => {
    if (!store.toast || store.toast.failed) return;
    const timer = setTimeout(() => (store.toast = undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  });
</script>

<footer class="fixed" role="status" aria-label="Last change">
  {#if store.toast}
    {const { message, failed } = $derived(store.toast)}
    <div class="row">
      <span class="fixed {failed ? 'red' : 'green'}">
        <Icon name={failed ? "warning" : "check"} />
      </span>
      <p class="grow text">{message}</p>
      {#if store.toast.undo !== null}<button onclick={undo}>Undo</button>{/if}
      <button class="plain" aria-label="Dismiss" onclick={() => (store.toast = undefined)}>
        <Icon name="close" size={12} />
      </button>
    </div>
  {/if}
</footer>

<style>
  div {
    min-height: 41px;
    padding: 8px 14px 8px 20px;
    border-top: 1px solid var(--line);
    background: var(--sidebar);
  }
</style>
