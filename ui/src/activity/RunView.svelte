<script lang="ts">
  import { call } from "../api";
  import type { RunSummary } from "../bindings";
  import Banner from "../parts/Banner.svelte";
  import Empty from "../parts/Empty.svelte";
  import Icon from "../parts/Icon.svelte";
  import List from "../parts/List.svelte";
  import Path from "../parts/Path.svelte";
  import Segments from "../parts/Segments.svelte";
  import { query } from "../query.svelte";
  import { attempt, openProject, store } from "../store.svelte";
  import { count, moment, outcome, sentence } from "../words";
  import Denials from "./Denials.svelte";

  let { run, wanted, isProject }: { run: RunSummary; wanted: string | null; isProject: boolean } =
    $props();

  // Derived, so that a fresh copy of the same summary fetches nothing.
  const id = $derived(run.id);
  const running = $derived(run.state.kind === "running");
  const detail = query(
    () => [store.news.settings, running && store.news.activity],
    () => call("get_run", { id }),
  );
  let tab = $state<"blocked" | "hosts">("blocked");
</script>

<header class="fixed">
  <div class="row">
    <h2 class="grow text" title={run.command}>{run.command}</h2>
    {#if running}<button onclick={() => attempt(call("stop_run", { id }))}>Stop</button>{/if}
    <button onclick={() => attempt(openProject(run.project.folder))}>
      {isProject ? "Project Settings" : "Add Project"}
    </button>
  </div>
  <div class="row dim small">
    <Path text={run.project.path} />·
    <span class="fixed">{moment(run.startedMs)}</span>·
    <span class={["fixed", { green: running }]}>{outcome(run)}</span>
  </div>
  {#if detail.value?.hosts.length}
    <div class="tabs">
      <Segments
        label="Show"
        options={[
          ["blocked", `Blocked (${run.blocked.toLocaleString()})`],
          ["hosts", `Hosts Contacted (${detail.value.hosts.length})`],
        ]}
        value={tab}
        onchange={(value) => (tab = value)}
      />
    </div>
  {/if}
</header>
{#if run.unavailable}
  <Banner tone="warning" title="Denials are unavailable for this run">
    <p class="text">{sentence(run.unavailable)}</p>
  </Banner>
{/if}
{#if detail.value?.dropped}
  <Banner tone="warning">
    <p>{count(detail.value.dropped, "more denial")} came than a run keeps.</p>
  </Banner>
{/if}
{#if detail.error}
  <Empty icon="warning" title="This run can’t be shown"><p class="text">{detail.error}</p></Empty>
{:else if detail.value && tab === "hosts"}
  <List label="Hosts contacted" items={detail.value.hosts} height={32} key={({ host }) => host}>
    {#snippet row(contact)}
      <span class="dim"><Icon name="globe" /></span>
      <div class="grow"><Path text={contact.host} /></div>
      <span class="fixed dim small">{count(contact.count, "connection")}</span>
    {/snippet}
  </List>
{:else if detail.value?.denials.length}
  <Denials denials={detail.value.denials} project={run.project} {wanted} />
{:else if detail.value && run.unavailable}
  <Empty icon="eyeOff" title="Confined, but not watched">
    <p>Leash can’t tell whether anything was blocked.</p>
  </Empty>
{:else if detail.value}
  <Empty icon="shield" title={running ? "Nothing blocked so far" : "Nothing was blocked"} />
{/if}

<style>
  header {
    display: grid;
    gap: 3px;
    padding: 12px 16px;
    border-bottom: 1px solid var(--line);
  }
  h2 {
    max-height: 4.2em;
    overflow-y: auto;
    font-size: 14px;
  }
  .small {
    gap: 5px;
  }
  .tabs {
    margin-top: 7px;
  }
</style>
