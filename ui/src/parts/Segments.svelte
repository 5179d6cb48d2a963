<!-- Buttons rather than radios: arrowing through radios would save each choice on the way. -->
<script lang="ts" generics="Value extends string | boolean | null">
  interface Props {
    label: string;
    options: [Value, string][];
    value: Value;
    onchange: (value: Value) => void;
    /** Why an option can't be chosen. */
    barred?: (value: Value) => string | undefined;
  }
  let { label, options, value, onchange, barred }: Props = $props();
</script>

<div role="group" aria-label={label}>
  {#each options as [option, name] (option)}
    {const reason = $derived(barred?.(option))}
    <button
      type="button"
      aria-pressed={option === value}
      disabled={!!reason}
      title={reason}
      onclick={() => onchange(option)}
    >
      {name}
    </button>
  {/each}
</div>

<style>
  div {
    display: inline-flex;
    flex: none;
    padding: 1px;
    border-radius: 7px;
    background: var(--well);
  }
  button {
    height: 22px;
    font-size: 12px;
  }
  [aria-pressed="false"] {
    background: none;
    box-shadow: none;
  }
  [aria-pressed="true"] {
    background: var(--raised);
  }
</style>
