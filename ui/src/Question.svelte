<script lang="ts">
  import { onMount } from "svelte";
  import { call } from "./api";
  import type { QuestionCard } from "./bindings";
  import Banner from "./parts/Banner.svelte";
  import { attempt } from "./store.svelte";

  let { question }: { question: QuestionCard } = $props();

  /** A question appears unbidden, so a click meant for what was there before must not answer it. */
  const UNARMED_MS = 600;
  let armed = $state(false);
  onMount(() => {
    const timer = setTimeout(() => (armed = true), UNARMED_MS);
    return () => clearTimeout(timer);
  });
</script>

<Banner tone="question" title={question.title}>
  <p class="text">{question.detail}</p>
  <div class="row">
    {#each question.answers as [answer, label], index (answer)}
      <button
        class={{ primary: index === 0 }}
        disabled={!armed}
        onclick={() => attempt(call("answer", { id: question.id, answer }))}
      >
        {label}
      </button>
    {/each}
  </div>
</Banner>

<style>
  div {
    flex-wrap: wrap;
    margin: 6px 0 2px;
  }
</style>
