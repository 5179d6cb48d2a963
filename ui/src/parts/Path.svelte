<!-- One line of text that loses its middle when it is too long. -->
<script lang="ts">
  let { text }: { text: string } = $props();

  const LONGEST_TAIL = 18;
  const characters = $derived([...text]);
  const cut = $derived(Math.max(characters.lastIndexOf("/"), characters.length - LONGEST_TAIL, 0));
</script>

<span class="path" title={text}>
  <span class="head">{characters.slice(0, cut).join("")}</span><span class="fixed">
    {characters.slice(cut).join("")}
  </span>
</span>

<style>
  .path {
    display: flex;
    overflow: hidden;
    white-space: pre;
  }
  .head {
    overflow: hidden;
    text-overflow: ellipsis;
  }
</style>
