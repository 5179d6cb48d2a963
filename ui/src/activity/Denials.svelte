<script lang="ts">
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";
  import type { Category, DenialItem, ProjectName } from "../bindings";
  import Icon, { type IconName } from "../parts/Icon.svelte";
  import List from "../parts/List.svelte";
  import Path from "../parts/Path.svelte";
  import { categories, count } from "../words";
  import Inspector from "./Inspector.svelte";

  interface Props {
    denials: DenialItem[];
    project: ProjectName;
    wanted: string | null;
  }
  let { denials, project, wanted }: Props = $props();

  const icons: Partial<Record<Category, IconName>> = {
    read: "file",
    write: "pencil",
    exec: "terminal",
    network: "globe",
  };
  const opened = new SvelteSet<string>();
  let selected = $derived(wanted);

  const rows = $derived(
    denials.flatMap((item) => [
      { item, nested: false },
      ...(opened.has(item.key) ? item.members.map((item) => ({ item, nested: true })) : []),
    ]),
  );
  const holder = $derived(
    denials.find(({ members }) => members.some(({ key }) => key === selected)),
  );
  const current = $derived(rows.find(({ item }) => item.key === selected)?.item ?? denials[0]);

  // A denial stays selected when siblings arrive and fold it into their folder.
  $effect(() => {
    const key = holder?.key;
    if (key) untrack(() => opened.add(key));
  });

  function expand(item: DenialItem, open: boolean) {
    selected = item.key;
    if (open) opened.add(item.key);
    else opened.delete(item.key);
  }

  function icon({ guarded, members, category }: DenialItem): IconName {
    if (guarded) return "lock";
    return members.length ? "folder" : (icons[category] ?? "cross");
  }

  function summary({ category, process, members }: DenialItem) {
    return [categories[category], members.length ? count(members.length, "item") : process]
      .filter(Boolean)
      .join(" · ");
  }
</script>

<List
  label="Blocked"
  items={rows}
  height={42}
  key={({ item }) => item.key}
  selected={current?.key}
  onselect={({ item }) => (selected = item.key)}
  onexpand={({ item }, open) => expand(item, open)}
>
  {#snippet row({ item, nested })}
    {const open = $derived(opened.has(item.key))}
    <span class={["twist fixed", { nested, open }]}>
      {#if item.members.length}
        <button
          class="plain"
          tabindex="-1"
          aria-label="Show items"
          aria-expanded={open}
          onclick={() => expand(item, !open)}
        >
          <Icon name="chevron" size={10} />
        </button>
      {/if}
    </span>
    <span class="fixed {item.allowedBy || item.mutedBy ? 'dim' : item.guarded ? 'red' : 'orange'}">
      <Icon name={icon(item)} size={18} />
    </span>
    <div class={["grow lines", { dim: item.mutedBy }]}>
      <Path text={item.target} />
      <div class="clip dim small">{summary(item)}</div>
    </div>
    {#if item.allowedBy}<span class="tag green">Now allowed</span>{/if}
    {#if item.guarded}<span class="tag red">Guarded</span>{/if}
    {#if item.mutedBy}<span class="tag dim">Muted</span>{/if}
    {#if item.count > 1}<span class="fixed dim small">
        {item.count.toLocaleString()} times
      </span>{/if}
  {/snippet}
</List>
{#if current}
  {#key current.key}
    <Inspector item={current} {project} onfocus={() => (selected = current.key)} />
  {/key}
{/if}

<style>
  .twist {
    display: flex;
    width: 18px;
    margin: 0 -6px 0 -4px;
  }
  .nested {
    width: 42px;
  }
  .open :global(svg) {
    transform: rotate(90deg);
  }
  .lines {
    line-height: 1.3;
  }
</style>
