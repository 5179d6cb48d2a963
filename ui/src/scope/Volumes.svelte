<script lang="ts">
  import type { Layered, Mode, VolumeValue } from "../bindings";
  import Icon from "../parts/Icon.svelte";
  import Section from "../parts/Section.svelte";
  import Select from "../parts/Select.svelte";
  import Switch from "../parts/Switch.svelte";
  import { edit, submit } from "../store.svelte";
  import { modes } from "../words";
  import Field from "./Field.svelte";
  import Form from "./Form.svelte";
  import PathField from "./PathField.svelte";
  import Setting from "./Setting.svelte";

  let { project, rows }: { project: string | null; rows: Layered<VolumeValue>[] } = $props();

  interface Draft {
    host: string;
    target: string;
    mode: Mode;
    isNew: boolean;
  }
  let draft = $state<Draft>();

  function save({ host, target, mode }: Draft) {
    return submit(project, {
      kind: "volume",
      host: host.trim(),
      target: target.trim() || null,
      mode,
    });
  }
</script>

<Section
  title="Volumes"
  note="Folders and files outside the project that a run may use."
  add={{
    label: "Add Volume",
    start: () => (draft = { host: "", target: "", mode: "ro", isNew: true }),
  }}
>
  {#each rows as row (row.name)}
    {const host = $derived(row.name)}
    {const volume = $derived((row.own ?? row.inherited)?.value)}
    {const clear = () => edit(project, { kind: "removeVolume", host })}
    <Setting
      {row}
      onclear={clear}
      note={volume?.target ? `Target: ${volume.target}` : undefined}
      warning={volume?.missing ? "Missing, so runs skip it." : undefined}
    >
      {#if volume}
        {const { target, mode } = $derived(volume)}
        {#if row.inherited}
          <Switch
            label="Use in this project"
            on={!row.cancelled}
            onchange={(on) => (on ? clear() : edit(project, { kind: "disableVolume", host }))}
          />
        {/if}
        <Select
          label="Mode"
          options={modes}
          value={mode}
          disabled={row.cancelled}
          onchange={(mode) => edit(project, { kind: "volume", host, target, mode })}
        />
        <button
          class="plain"
          aria-label="Edit target"
          title="Edit target"
          disabled={row.cancelled}
          onclick={() => (draft = { host, target: target ?? "", mode, isNew: false })}
        >
          <Icon name="pencil" />
        </button>
      {/if}
    </Setting>
  {:else}
    {#if !draft}<p class="dim">
        None. A run gets its project, your toolchains and little else.
      </p>{/if}
  {/each}
  {#each draft ? [draft] : [] as volume (volume)}
    <Form label="Volume" save={() => save(volume)} onclose={() => (draft = undefined)}>
      {#snippet children(failure)}
        {const atTarget = $derived(!volume.isNew || failure?.field === "target")}
        {#if volume.isNew}
          <PathField
            {project}
            bind:value={volume.host}
            placeholder="~/datasets"
            error={atTarget ? undefined : failure?.message}
          />
        {:else}
          <span></span><b class="text">{volume.host}</b>
        {/if}
        <Field
          label="Target"
          bind:value={volume.target}
          placeholder="Optional, such as /workspace/data"
          error={atTarget ? failure?.message : undefined}
        >
          <Select
            label="Mode"
            options={modes}
            value={volume.mode}
            onchange={(mode) => (volume.mode = mode)}
          />
        </Field>
        <span></span>
        <p class="dim small">
          Linux also mounts it at the target. On macOS, variables that point there get its real
          path.
        </p>
      {/snippet}
    </Form>
  {/each}
</Section>
