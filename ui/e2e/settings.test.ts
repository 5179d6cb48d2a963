import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Desktop } from "./support/desktop";
import { keys } from "./support/window";

const SHOP = '[projects."~/src/shop"]\n';

async function onProjectPage(config = "") {
  const desktop = await Desktop.start();
  desktop.folder("data");
  desktop.config = config + SHOP;
  const window = await desktop.openApp();
  await window.in("Projects").select("shop");
  return { desktop, window, config: () => expect.poll(() => desktop.config) };
}

async function pick(desktop: Desktop, title: string, path: string) {
  await expect.poll(() => desktop.windowTitles()).toContain(title);
  await desktop.output("xdotool", "search", "--name", title, "windowactivate", "--sync");
  await desktop.output("xdotool", "type", "--delay", "60", desktop.path(path));
  await desktop.output("xdotool", "key", "alt+o");
}

test("a volume is picked, and keys cancel a form, undo, search and change the page", async () => {
  const { desktop, window, config } = await onProjectPage();
  const volumes = window.in("Volumes");
  await volumes.press("Add Volume");
  await volumes.type("Path", `~/other${keys.escape}`);
  await volumes.shows("None.");

  await volumes.press("Add Volume");
  await volumes.press("Folder…");
  await pick(desktop, "Choose a Folder", "data");
  await expect
    .poll(() => volumes.script("return part.querySelector('input').value"))
    .toBe("~/data");
  await volumes.type("Target", keys.enter);
  await config().toContain('"~/data" = "ro"');

  const projects = window.in("Projects");
  await window.shows("Undo");
  await projects.sendKeys(`${keys.control}z`);
  await config().toBe(SHOP);
  await projects.sendKeys(`${keys.control}1`);
  await window.shows("Nothing has run yet");
  await projects.sendKeys(`${keys.control}f`);
  await expect
    .poll(() => window.script("return document.activeElement.getAttribute('aria-label')"))
    .toBe("Search projects");
});

test("an agent's choice is inherited, overridden and reset", async () => {
  const { desktop, window, config } = await onProjectPage();
  const claude = window.in("Agents", "claude");
  await expect.poll(() => claude.pressed()).toBe("Ask");
  await window.press("All Projects");
  await claude.press("Allow");
  await config().toContain("[volumes]\nclaude = true");
  const inherited = desktop.config;

  await window.in("Projects").select("shop");
  await claude.shows("Inherited");
  await claude.press("Never");
  await config().toContain(`${SHOP}claude = false`);
  await claude.press("Reset");
  await config().toBe(inherited);
});

test("a volume is added, refused beside its field, changed and removed", async () => {
  const { desktop, window, config } = await onProjectPage();
  const volumes = window.in("Volumes");
  await volumes.press("Add Volume");
  await volumes.type("Path", "~/data");
  await volumes.type("Target", `workspace${keys.enter}`);
  await volumes.shows("A target is a full path");
  expect(await volumes.script("return part.querySelector('[aria-invalid=true]').value")).toBe(
    "workspace",
  );
  await volumes.type("Target", `/workspace/data${keys.enter}`);
  await config().toContain('"~/data" = "/workspace/data:ro"');
  expect(await desktop.leash("touch", "/workspace/data/new").status).toBe(1);

  await volumes.in("~/data").choose("Mode", "Read & Write");
  await config().toMatch(/"~\/data" = "\/workspace\/data(:rw)?"/);
  expect(await desktop.leash("touch", "/workspace/data/new").status).toBe(0);
  await volumes.in("~/data").press("Remove");
  await config().not.toContain("~/data");
  await window.press("Undo");
  await config().toContain("~/data");
});

test("an inherited volume is switched off and on", async () => {
  const { desktop, window, config } = await onProjectPage('[volumes]\n"~/data" = "ro"\n');
  const file = desktop.write("data/a", "x");
  const volume = window.in("Volumes", "~/data");
  await volume.press("Use in this project");
  await config().toContain('"~/data" = false');
  expect(await desktop.leash("cat", file).status).toBe(1);
  await volume.shows("Off here");
  await volume.press("Use in this project");
  await config().not.toContain("false");
  expect(await desktop.leash("cat", file).status).toBe(0);
});

test("a variable is masked until revealed, and an edit made meanwhile is not lost", async () => {
  const { desktop, window, config } = await onProjectPage('[leash.envvars]\nTOKEN = "sk-decoy"\n');
  const variables = window.in("Variables");
  await variables.shows("TOKEN");
  expect(await window.script("return part.innerHTML")).not.toContain("sk-decoy");
  await variables.in("TOKEN").press("Reveal value");
  await variables.shows("sk-decoy");

  await variables.in("TOKEN").press("Edit value");
  await variables.type("Value", "mine");
  desktop.config = desktop.config.replace("sk-decoy", "theirs");
  await variables.press("Save");
  await variables.shows("changed elsewhere");
  await variables.press("Save");
  await config().toMatch(/theirs[^]*TOKEN = "mine"/);

  await variables.press("Add Variable");
  await variables.type("Name", "PORT");
  await variables.type("Value", `80${keys.enter}`);
  await config().toContain("PORT");
  expect((await desktop.leash("printenv", "TOKEN", "PORT").finished()).stdout).toBe("mine\n80\n");
});

test("a deny is added, enforced, explained as `leash why` does, and removed", async () => {
  const { desktop, window, config } = await onProjectPage();
  desktop.write("src/shop/.env", "decoy");
  const denies = window.in("Denied Paths");
  await denies.press("Add Path");
  await denies.type("Path", `./.env${keys.enter}`);
  await config().toContain('read = ["./.env"]');
  expect(await desktop.leash("cat", ".env").finished()).toMatchObject({ status: 1, stdout: "" });

  await window.press("Reach");
  await window.in("Denied").shows("~/src/shop/.env config.toml, line");
  await window.in("Allowed").shows("~/src/shop");
  for (const path of [".env", "README.md", "~/data"]) {
    await window.type("Path or host to check", path);
    const why = await desktop.leash("why", "read", path).finished();
    await window.in("Check a Path").shows(why.status === 0 ? "Allowed" : "Denied");
    const lines = [...why.stdout.matchAll(/^ +(?:rule|from|to \w+): +(.*)/gm)];
    expect(lines.length).toBeGreaterThan(1);
    for (const [, text = ""] of lines)
      await window.in("Check a Path").shows(text.replaceAll(desktop.home, "~"));
  }

  await window.press("Settings");
  await denies.press("Remove");
  await config().not.toContain(".env");
  expect((await desktop.leash("cat", ".env").finished()).stdout).toBe("decoy");
});

test("the network mode and hosts are edited", async () => {
  const { window, config } = await onProjectPage();
  const network = window.in("Network");
  await network.press("Allowlist");
  await config().toContain('mode = "allowlist"');
  await network.press("Add Host");
  await network.type("Host", `https://example.com${keys.enter}`);
  await network.in("Host").shows("leave out the scheme");
  await network.type("Host", `*.Example.com${keys.enter}`);
  await config().toContain('allow = ["*.example.com"]');
  await network.in("*.example.com").press("Remove");
  await network.in("Mode").press("Reset");
  await config().not.toMatch(/example|allowlist/);
});

test("outside edits show, and a broken file is shown with its line and left alone", async () => {
  const { desktop, window } = await onProjectPage("# Mine.\n");
  const codex = window.in("Agents", "codex");
  await desktop.leash("config", "tool", "codex", "deny").finished();
  await expect.poll(() => codex.pressed()).toBe("Never");

  await desktop.leash("cat", desktop.write("data/a", "x")).finished();
  await desktop.notifications.waitFor("~/data/a");
  const broken = `# Mine.\n${SHOP}codex = tru\n[oops`;
  desktop.config = broken;
  await window.shows("config.toml:3");
  await desktop.notifications.press("Allow for This Project");
  await desktop.notifications.waitFor("Nothing was changed");
  expect(desktop.config).toBe(broken);

  desktop.config = `# Mine.\n${SHOP}codex = true\n`;
  await expect.poll(() => codex.pressed()).toBe("Allow");
  expect(await window.text()).not.toContain("needs fixing");
});

test("projects are picked, searched, marked as missing and removed", async () => {
  const { desktop, window, config } = await onProjectPage('[projects."~/src/gone"]\n');
  const blog = desktop.write("src/blog/post", "kept");
  await window.in("Projects").shows("~/src/gone Missing");

  await window.in("Pages").press("Add Project");
  await pick(desktop, "Add a Project", "src/blog");
  await config().toContain(`[projects."${desktop.path("src/blog")}"]`);

  await window.type("Search projects", "BLO");
  await expect.poll(() => window.in("Projects").text()).toMatch(/^ ?blog ~\/src\/blog ?$/);
  await window.press("Remove Project");
  await config().not.toContain("blog");
  expect(readFileSync(blog, "utf8")).toBe("kept");
});
