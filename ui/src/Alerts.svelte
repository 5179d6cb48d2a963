<script lang="ts">
  import { call } from "./api";
  import type { Projects, Status } from "./bindings";
  import Banner from "./parts/Banner.svelte";
  import { attempt } from "./store.svelte";

  let { status, config }: { status?: Status; config?: Projects } = $props();
</script>

<div class="fixed" aria-live="polite">
  {#each status?.questions ?? [] as { id, title, detail, answers } (`${id.connection}:${id.number}`)}
    <Banner tone="question" {title}>
      <p class="text">{detail}</p>
      <div class="row answers">
        {#each answers as [answer, label], index (answer)}
          <button
            class={{ primary: index === 0 }}
            onclick={() => attempt(call("answer", { id, answer }))}
          >
            {label}
          </button>
        {/each}
      </div>
    </Banner>
  {/each}
  {#if config?.problems.length}
    <Banner tone="error" title="{config.file} needs fixing">
      {#each config.problems as problem, index (index)}
        <pre class="text">{problem}</pre>
      {/each}
      {#if config.entries === null}
        <p class="dim">
          Leash won’t change the file or start a command until you fix it. Try <code>
            leash config edit
          </code>.
        </p>
      {/if}
    </Banner>
  {/if}
  {#each status?.troubles ?? [] as trouble (trouble)}
    <Banner tone="warning"><p class="text">{trouble}</p></Banner>
  {/each}
</div>

<style>
  [aria-live] {
    max-height: 50vh;
    overflow-y: auto;
  }
  .answers {
    flex-wrap: wrap;
    margin: 6px 0 2px;
  }
</style>
