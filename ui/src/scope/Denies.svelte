<script lang="ts">
  import type { Access, DenyValue, Layered } from "../bindings";
  import Section from "../parts/Section.svelte";
  import Segments from "../parts/Segments.svelte";
  import { edit, submit } from "../store.svelte";
  import Form from "./Form.svelte";
  import PathField from "./PathField.svelte";
  import Setting from "./Setting.svelte";

  let { project, rows }: { project: string | null; rows: Layered<DenyValue>[] } = $props();

  const kinds: [Access, string][] = [
    ["read", "No Reading"],
    ["write", "No Writing"],
    ["exec", "No Running"],
  ];
  let draft = $state<{ path: string; access: Access }>();
</script>

<Section
  title="Denied Paths"
  note="These beat every grant, inside the project too. A project can only add to them."
  add={{ label: "Add Path", start: () => (draft = { path: "", access: "read" }) }}
>
  {#each rows as row, index (index)}
    {const access = $derived((row.own ?? row.inherited)?.value ?? "read")}
    <Setting
      {row}
      onclear={() => edit(project, { kind: "deny", access, path: row.name, on: false })}
    >
      <span class="tag red">{kinds.find(([kind]) => kind === access)?.[1]}</span>
    </Setting>
  {:else}
    {#if !draft}<p class="dim">
        None. Keys and credentials in your home folder are guarded already.
      </p>{/if}
  {/each}
  {#each draft ? [draft] : [] as deny (deny)}
    <Form
      label="Denied path"
      save={() =>
        submit(project, { kind: "deny", access: deny.access, path: deny.path.trim(), on: true })}
      onclose={() => (draft = undefined)}
    >
      {#snippet children(failure)}
        <PathField {project} bind:value={deny.path} placeholder="./.env" error={failure?.message} />
        <span></span>
        <div>
          <Segments
            label="Access"
            options={kinds}
            value={deny.access}
            onchange={(access) => (deny.access = access)}
          />
        </div>
      {/snippet}
    </Form>
  {/each}
</Section>
