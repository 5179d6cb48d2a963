<script lang="ts">
  import Icon from "./Icon.svelte";

  interface Props {
    label: string;
    value: string;
    field?: HTMLInputElement;
    onenter?: () => void;
  }
  let { label, value = $bindable(), field = $bindable(), onenter }: Props = $props();

  function onkeydown({ key }: KeyboardEvent) {
    if (key === "Escape") value = "";
    if (key === "Enter") onenter?.();
  }
</script>

<div>
  <span class="dim"><Icon name="search" size={12} /></span>
  <input
    role="searchbox"
    aria-label={label}
    placeholder="Search"
    spellcheck="false"
    autocorrect="off"
    bind:value
    bind:this={field}
    {onkeydown}
  />
</div>

<style>
  div {
    position: relative;
  }
  span {
    position: absolute;
    top: 7px;
    left: 9px;
  }
  input {
    width: 100%;
    height: 26px;
    padding-left: 27px;
    background: var(--well);
    box-shadow: none;
  }
</style>
