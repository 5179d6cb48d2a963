<!-- The selected denial in full, and what can be done about it. -->
<script lang="ts">
  import { call } from "../api";
  import type { Access, DenialItem, Grant, ProjectName } from "../bindings";
  import Segments from "../parts/Segments.svelte";
  import { announce, attempt } from "../store.svelte";
  import { categories, sentence } from "../words";

  let { item, project, onfocus }: { item: DenialItem; project: ProjectName; onfocus: () => void } =
    $props();

  let everywhere = $state(false);
  let chosen = $state<Access>();
  const scope = $derived(everywhere ? null : project.folder);
  const offer = $derived(item.allowedBy ? null : item.offer);
  const grant = $derived<Grant | undefined>(
    offer?.grant.kind === "path"
      ? { ...offer.grant, access: chosen ?? offer.grant.access }
      : offer?.grant,
  );
  const levels = $derived<[Access, string][]>(
    item.category === "exec"
      ? [["exec", "Read & Run"]]
      : [
          ["read", "Read Only"],
          ["write", "Read & Write"],
        ],
  );

  function toggleMute() {
    const mute = item.mutedBy ?? {
      project: scope,
      category: item.category,
      target: item.muteTarget,
    };
    void attempt(announce(call(item.mutedBy ? "unmute" : "mute", { mute })));
  }
</script>

<section class="fixed" aria-label="Details" onpointermove={onfocus} onfocusin={onfocus}>
  <dl>
    <dt>{categories[item.category]}</dt>
    <dd class="text target">{item.target}</dd>
    <dt>Rule</dt>
    <dd class="text">{sentence(item.rule)}</dd>
    {#if item.allowedBy}
      <dt>Since then</dt>
      <dd class="text">Allowed by {item.allowedBy}</dd>
    {:else if item.explanation}
      <dt>Advice</dt>
      <dd class="text">{item.explanation}</dd>
    {/if}
    {#if offer && offer.shown !== item.target}
      <dt>Allow covers</dt>
      <dd class="text">{offer.shown}</dd>
    {/if}
    {#if grant?.kind === "path"}
      <dt>Access</dt>
      <dd class="control">
        <Segments
          label="Access"
          options={levels}
          value={grant.access}
          onchange={(access) => (chosen = access)}
          barred={(access) =>
            access === "write" && offer?.writeGuard
              ? `Writing is stopped by ${offer.writeGuard}`
              : undefined}
        />
      </dd>
    {/if}
    {#if grant || !item.mutedBy}
      <dt>For</dt>
      <dd class="control">
        <Segments
          label="Scope"
          options={[
            [false, "This Project"],
            [true, "All Projects"],
          ]}
          value={everywhere}
          onchange={(value) => (everywhere = value)}
        />
      </dd>
    {/if}
  </dl>
  <div class="row">
    <p class="grow dim small">
      {#if grant?.kind === "path"}Allowing applies from the next run.
      {:else if grant}Allowing applies at once.
      {:else}Muting silences it and allows nothing.{/if}
    </p>
    <button onclick={toggleMute}>{item.mutedBy ? "Unmute" : "Mute"}</button>
    {#if grant}<button
        class="primary"
        onclick={() => attempt(announce(call("allow", { project: scope, grant })))}
      >
        Allow
      </button>{/if}
  </div>
</section>

<style>
  section {
    display: grid;
    gap: 10px;
    max-height: 55%;
    padding: 14px 16px;
    overflow-y: auto;
    border-top: 1px solid var(--line);
    background: var(--card);
  }
  dl {
    display: grid;
    grid-template-columns: 84px 1fr;
    gap: 9px 12px;
  }
  dt {
    color: var(--dim);
    text-align: right;
  }
  .target {
    font-weight: 500;
  }
  .control {
    display: flex;
    margin: -2px 0;
  }
</style>
