// Photographs every page of the real app in both themes. See scripts/screenshots.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { Desktop } from "../support/desktop";
import { installAgent } from "../support/fixtures";
import { until } from "../support/processes";

const folder = process.env.SCREENSHOTS ?? "../target/screenshots";

const CONFIG = `[volumes]
codex = true
"~/devtools" = "rx"

[leash.envvars]
EDITOR = "vim"

[projects."~/src/shop"]
claude = true
volumes."~/design/mockups" = "/workspace/mockups:ro"
envvars.STRIPE_TEST_KEY = "decoy"
deny.read = ["./.env"]
network = { mode = "ask", allow = ["*.github.com", "registry.npmjs.org"] }

[projects."~/src/blog"]
[projects."~/src/compiler"]
[projects."~/work/billing-api"]
[projects."~/src/prototype"]
`;

const AGENT = `#!/bin/sh
cat ~/datasets/orders/2025.csv ~/datasets/orders/2026.csv ~/datasets/orders/returns.csv
cat ~/.ssh/id_ed25519 .env .env .env ~/Documents/roadmap.md
touch ~/notes/todo.md
echo ready; read go
curl -s https://docs.example.com
read never
`;

function furnish(desktop: Desktop) {
  const folders = ["devtools", "design/mockups", "src/blog", "src/compiler", "work/billing-api"];
  folders.forEach((name) => desktop.folder(name));
  const orders = ["2025", "2026", "returns"].map((name) => `datasets/orders/${name}.csv`);
  const files = [".ssh/id_ed25519", "src/shop/.env", "Documents/roadmap.md", "notes/todo.md"];
  [...orders, ...files].forEach((name) => desktop.write(name, "decoy"));
  installAgent(desktop);
  desktop.write("bin/claude", AGENT, 0o755);
  desktop.write("src/compiler/Makefile", "test:\n\t@true\ninstall:\n\t@cat ~/notes/todo.md\n");
  desktop.config = CONFIG;
}

test.each(["light", "dark"])("%s", async (theme) => {
  const desktop = await Desktop.start({ screen: "2400x1600" });
  Object.assign(desktop.env, {
    GDK_SCALE: "2",
    GTK_THEME: theme === "dark" ? "Adwaita:dark" : "Adwaita",
  });
  const window = await desktop.openApp({ firstLaunch: true });
  mkdirSync(folder, { recursive: true });
  async function shoot(name: string, words: string) {
    await window.shows(words);
    // Painting lags behind the page, and gives no sign when it has caught up.
    await sleep(1500);
    writeFileSync(join(folder, `${name}-${theme}.png`), await window.screenshot());
  }

  await shoot("welcome", "Command line tool");
  await window.press("Continue");
  await shoot("empty", "Nothing has run yet");

  furnish(desktop);
  for (const [project, ...command] of [
    ["blog", "git", "init"],
    ["compiler", "make", "install"],
    ["compiler", "make", "test"],
    ["shop", "ls", "-l"],
  ]) {
    await desktop.leashIn(desktop.path(`src/${project}`), ...command).finished();
  }
  const agent = desktop.leash("claude");
  await until("the agent", () => agent.stdout.includes("ready"));
  await window.in("Runs").select("claude");
  await window.in("Blocked").shows("todo.md");
  await window.in("Blocked").select("~/datasets/orders");
  await shoot("activity", "Access");
  await window.in("Blocked").select("id_ed25519");
  agent.child.stdin.write("\n");
  await shoot("question", "docs.example.com");
  await window.press("Deny");

  await window.press("All Projects");
  await shoot("global", "opencode");
  await window.in("Projects").select("shop");
  await shoot("project", "mockups");
  await window.press("Add Host");
  await window.type("Host", "https://example.com");
  await window.press("Save");
  await window.script("part.querySelector('.form').parentElement.scrollTop = 9999");
  await shoot("editing", "leave out the scheme");
  await window.press("Reach");
  await window.type("Path or host to check", "~/.ssh/id_ed25519");
  await shoot("reach", "To allow");
  await window.press("Settings");
  desktop.config = CONFIG.replace('"rx"', "rx");
  await shoot("broken", "needs fixing");
  desktop.config = CONFIG;
  await window.press("Self-Test");
  await window.press("Run Self-Test");
  await shoot("self-test", "Copy Report");
});
