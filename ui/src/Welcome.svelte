<script lang="ts">
  import logo from "../../src-tauri/icons/icon.png";
  import { asFailure, call } from "./api";
  import type { Status } from "./bindings";
  import Icon, { type IconName } from "./parts/Icon.svelte";
  import Switch from "./parts/Switch.svelte";
  import { attempt, store } from "./store.svelte";

  let { status }: { status?: Status } = $props();
  let outcome = $state<{ message: string; failed: boolean }>();

  const points: [IconName, string, string][] = [
    [
      "terminal",
      "Put leash in front of a command",
      "It can use its project and your toolchains. Your keys and other files are out of reach.",
    ],
    [
      "bell",
      "See what was blocked",
      "Leash stays in the menu bar and tells you. One click allows it for the next run.",
    ],
    [
      "folder",
      "Decide for each project",
      "Folders, variables and hosts are kept in one file that you can also edit by hand.",
    ],
  ];

  async function install() {
    try {
      outcome = { message: await call("install_tool"), failed: false };
    } catch (error) {
      outcome = { message: asFailure(error).message, failed: true };
    }
  }
</script>

<div class="scroll column" data-tauri-drag-region>
  <div class="welcome">
    <header>
      <img src={logo} alt="" width="96" height="96" />
      <h1>Welcome to Leash</h1>
      <p class="dim">
        Run coding agents and builds in a sandbox: <code class="text">leash claude</code>
      </p>
    </header>
    {#each points as [icon, title, text] (title)}
      <div class="row point">
        <span><Icon name={icon} size={24} /></span>
        <div>
          <h2>{title}</h2>
          <p class="dim">{text}</p>
        </div>
      </div>
    {/each}
    {#if status}
      <div class="card">
        <div class="row">
          <div class="grow">
            <div>Command line tool</div>
            <p class="small text {outcome?.failed ? 'red' : 'dim'}" role="status">
              {outcome?.message ?? status.tool ?? "Adds the leash command to your terminal."}
            </p>
          </div>
          {#if status.tool}<span class="tag green">Installed</span>{:else}<button onclick={install}>
              Install
            </button>{/if}
        </div>
        <div class="row">
          <div class="grow">
            <div>Launch at login</div>
            <p class="small dim">Commands are confined whether or not the app is open.</p>
          </div>
          <Switch
            label="Launch at login"
            on={status.launchesAtLogin}
            onchange={(on) => attempt(call("set_launch_at_login", { on }))}
          />
        </div>
      </div>
      <footer class="row">
        <span class="grow dim small">Version {status.version}</span>
        <button class="primary" onclick={() => (store.page = { page: "activity" })}>
          Continue
        </button>
      </footer>
    {/if}
  </div>
</div>

<style>
  .welcome {
    display: grid;
    gap: 20px;
    width: 460px;
    margin: auto;
    padding: 24px 0 40px;
  }
  header {
    margin-bottom: 6px;
    text-align: center;
  }
  h1 {
    margin: 4px 0 6px;
    font-size: 24px;
    font-weight: 700;
  }
  code {
    padding: 2px 6px;
    border-radius: 5px;
    background: var(--well);
    color: var(--text);
  }
  .point {
    gap: 16px;
    padding: 0 12px;
  }
  .point > span {
    flex: none;
    color: var(--link);
  }
</style>
