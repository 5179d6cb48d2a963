<script lang="ts" generics="Value extends string | boolean | null">
  import Icon from "./Icon.svelte";

  interface Props {
    label: string;
    options: [Value, string][];
    value: Value;
    onchange: (value: Value) => void;
    disabled?: boolean;
  }
  let { label, options, value, onchange, disabled }: Props = $props();
  const index = $derived(options.findIndex(([option]) => option === value));

  /** The menu shows what is saved, so it moves only when `value` does. */
  function choose({ currentTarget: menu }: { currentTarget: HTMLSelectElement }) {
    const option = options[menu.selectedIndex];
    menu.selectedIndex = index;
    if (option) onchange(option[0]);
  }
</script>

<div class="fixed">
  <select aria-label={label} value={index} {disabled} onchange={choose}>
    {#each options as [, name], position (position)}<option value={position}>{name}</option>{/each}
  </select>
  <span class="dim"><Icon name="updown" size={10} /></span>
</div>

<style>
  div {
    position: relative;
  }
  select {
    display: block;
    padding: 0 24px 0 9px;
    font-size: 12px;
  }
  span {
    position: absolute;
    top: 7px;
    right: 7px;
    pointer-events: none;
  }
</style>
