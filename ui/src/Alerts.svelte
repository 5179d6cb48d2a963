<script lang="ts">
  import type { Projects, Status } from "./bindings";
  import Banner from "./parts/Banner.svelte";
  import Question from "./Question.svelte";

  let { status, config }: { status?: Status; config?: Projects } = $props();
</script>

<div class="fixed" aria-live="polite">
  {#each status?.questions ?? [] as question (`${question.id.connection}:${question.id.number}`)}
    <Question {question} />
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
</style>
