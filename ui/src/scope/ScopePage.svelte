<script lang="ts">
  import { call } from "../api";
  import type { ProjectEntry } from "../bindings";
  import Banner from "../parts/Banner.svelte";
  import Empty from "../parts/Empty.svelte";
  import Segments from "../parts/Segments.svelte";
  import Toolbar from "../parts/Toolbar.svelte";
  import { query } from "../query.svelte";
  import { edit, store } from "../store.svelte";
  import Agents from "./Agents.svelte";
  import Denies from "./Denies.svelte";
  import Mutes from "./Mutes.svelte";
  import Network from "./Network.svelte";
  import Reach from "./Reach.svelte";
  import Variables from "./Variables.svelte";
  import Volumes from "./Volumes.svelte";

  interface Props {
    project: string | null;
    entry?: ProjectEntry;
    file: string;
    broken: boolean;
  }
  let { project, entry, file, broken }: Props = $props();

  const scope = query(
    () => store.news.settings,
    () => call("get_scope", { project }),
  );
  const title = $derived(project === null ? "All Projects" : (entry?.name ?? "Project"));
  let tab = $state<"settings" | "reach">("settings");

  async function remove() {
    if (await edit(project, { kind: "removeProject" })) store.page = { page: "global" };
  }
</script>

<Toolbar {title} subtitle={project === null ? file : (entry?.path ?? "")}>
  {#if project !== null}
    <Segments
      label="Show"
      options={[
        ["settings", "Settings"],
        ["reach", "Reach"],
      ]}
      value={tab}
      onchange={(value) => (tab = value)}
    />
  {/if}
</Toolbar>
{#if entry?.missing}
  <Banner tone="warning">
    <p>This folder is missing. Its settings are kept in case it returns.</p>
  </Banner>
{/if}
{#if scope.error && !broken}
  <Banner tone="error"><pre class="text">{scope.error}</pre></Banner>
{/if}
{#if scope.value}
  <!-- While the file is broken the last good settings stay, with whatever was being typed. -->
  {#key tab}
    <div class="scroll">
      <fieldset class="form" disabled={!!scope.error}>
        {#if project !== null && tab === "reach"}
          <Reach {project} agents={scope.value.agents.map(({ name }) => name)} />
        {:else}
          <Agents {project} rows={scope.value.agents} />
          <Volumes {project} rows={scope.value.volumes} />
          <Denies {project} rows={scope.value.denies} />
          <Network {project} mode={scope.value.networkMode} rows={scope.value.hosts} />
          <Variables {project} rows={scope.value.variables} />
          <Mutes rows={scope.value.mutes} />
          {#if entry}<div><button class="red" onclick={remove}>Remove Project</button></div>{/if}
        {/if}
      </fieldset>
    </div>
  {/key}
{:else if scope.error}
  <Empty icon="file" title="Settings can’t be shown">
    <p>They return as soon as the file is fixed.</p>
  </Empty>
{/if}

<style>
  fieldset {
    border: 0;
  }
  fieldset:disabled :global(:disabled) {
    opacity: 1;
  }
</style>
