<script lang="ts">
  let { label, on, onchange }: { label: string; on: boolean; onchange: (on: boolean) => void } =
    $props();
</script>

<button
  role="switch"
  aria-checked={on}
  aria-label={label}
  title={label}
  onclick={() => onchange(!on)}
></button>

<style>
  button {
    width: 30px;
    height: 18px;
    padding: 1px;
    border-radius: 9px;
    background: var(--edge);
    box-shadow: none;
  }
  button::before {
    content: "";
    display: block;
    width: 16px;
    height: 16px;
    border-radius: 50%;
    background: white;
    box-shadow: 0 1px 2px rgb(0 0 0 / 30%);
  }
  [aria-checked="true"] {
    background: var(--accent);
  }
  [aria-checked="true"]::before {
    margin-left: 12px;
  }
</style>
