<script lang="ts">
  import type { Layered } from "../bindings";
  import Section from "../parts/Section.svelte";
  import Segments from "../parts/Segments.svelte";
  import { edit } from "../store.svelte";
  import Setting from "./Setting.svelte";

  let { project, rows }: { project: string | null; rows: Layered<boolean>[] } = $props();
  const choices: [boolean | null, string][] = [
    [true, "Allow"],
    [null, "Ask"],
    [false, "Never"],
  ];
</script>

<Section
  title="Agents"
  note="Whether each may use its own log-in and settings. Without them it starts afresh."
>
  {#each rows as row (row.name)}
    {const set = $derived((allow: boolean | null) =>
      edit(project, { kind: "agent", name: row.name, allow }),
    )}
    <Setting {row} permanent onclear={() => set(null)}>
      <Segments
        label="Folders of {row.label}"
        options={choices}
        value={(row.own ?? row.inherited)?.value ?? null}
        onchange={set}
        barred={(choice) =>
          choice === null && row.inherited ? "To be asked, choose Ask in All Projects" : undefined}
      />
    </Setting>
  {/each}
</Section>
