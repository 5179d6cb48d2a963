import { describe, expect, test } from "vitest";
import { Desktop } from "./support/desktop";
import { helloServer, installAgent } from "./support/fixtures";

describe("an agent's folders", () => {
  const QUESTION = "Let claude use its own folders in shop?";

  async function asked() {
    const desktop = await Desktop.start();
    installAgent(desktop);
    const app = await desktop.startApp();
    const run = desktop.leashOnTerminal("claude");
    await expect.poll(() => run.stdout).toContain("[y/N]");
    await desktop.notifications.waitFor(QUESTION);
    return { desktop, app, run };
  }

  test.each([
    ["Allow for This Project", "logged in", /^\[projects.".*\/src\/shop"\]\nclaude = true\n$/],
    ["Allow Everywhere", "logged in", /^\[volumes\]\nclaude = true\n$/],
    ["Allow Once", "logged in", /^$/],
    ["Don’t Allow", "logged out", /^$/],
  ])("%s in the notification answers for the terminal", async (button, said, config) => {
    const { desktop, run } = await asked();
    await desktop.notifications.press(button);
    expect((await run.finished()).stdout).toContain(said);
    expect(desktop.config).toMatch(config);
  });

  test("an answer on the terminal withdraws the app's question", async () => {
    const { desktop, run } = await asked();
    await expect.poll(() => desktop.tray.labels()).toContain(QUESTION);
    desktop.write("bin/claude", "#!/bin/sh\necho running; read never\n", 0o755);
    run.child.stdin.write("n\n");
    await expect.poll(() => run.stdout).toContain("running");
    await expect.poll(() => desktop.notifications.showing()).toBe(0);
    await expect.poll(() => desktop.tray.labels()).not.toContain(QUESTION);
    expect(run.done).toBe(false);
  });

  test("killing the app grants nothing, and the next app asks again", async () => {
    const { desktop, app, run } = await asked();
    app.kill();
    await app.status;
    const window = await desktop.openApp();
    await window.shows(QUESTION);
    expect([run.done, desktop.config]).toEqual([false, ""]);
    await window.press("Allow Once");
    expect((await run.finished()).stdout).toContain("logged in");
  });

  test("after the app is killed the terminal still answers", async () => {
    const { app, run } = await asked();
    app.kill();
    await app.status;
    run.child.stdin.write("n\n");
    expect(await run.finished()).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("logged out"),
    });
  });
});

describe("a host", () => {
  const CURL = 'curl -s -o /dev/null -w "%{http_code} " "$0"';

  async function setUp() {
    const desktop = await Desktop.start();
    desktop.config = '[leash.network]\nmode = "ask"\n';
    const host = await helloServer();
    const shell = (script: string) => desktop.leash("sh", "-c", script, `http://${host}/`);
    return { desktop, host, shell };
  }

  test("connections share one question, and go through when it is allowed for the run", async () => {
    const { desktop, host, shell } = await setUp();
    const window = await desktop.openApp();
    const run = shell(`${CURL} & ${CURL} & wait; ${CURL}`);
    const { buttons } = await desktop.notifications.waitFor(`Let sh connect to ${host}?`);
    expect(buttons).toEqual(["Allow for This Run", "Always Allow for This Project", "Deny"]);
    await desktop.notifications.press("Allow for This Run");
    expect((await run.finished()).stdout).toBe("200 200 200 ");
    expect(desktop.notifications.sent.length).toBe(1);
    expect(desktop.config).not.toContain(host);

    await window.press("Hosts Contacted (1)");
    await window.in("Hosts contacted").shows(`${host} 3 connections`);
  });

  test("Always is saved, and denying the host in the window reaches the running command", async () => {
    const { desktop, host, shell } = await setUp();
    const window = await desktop.openApp();
    const run = shell(`while :; do ${CURL}; sleep 0.2; done`);
    await window.press("Always Allow for This Project");
    await expect.poll(() => run.stdout).toMatch(/^200 /);
    await expect.poll(() => desktop.config).toContain(`allow = ["${host}"]`);

    await window.in("Projects").select("shop");
    await window.in("Network", host).press("Deny");
    await expect.poll(() => run.stdout).toMatch(/403 $/);
  });

  test("Deny in the menu refuses the connection", async () => {
    const { desktop, shell } = await setUp();
    await desktop.startApp();
    const run = shell(CURL);
    await desktop.tray.click("Deny");
    expect((await run.finished()).stdout).toBe("403 ");
  });

  test("killing the app during the question means no", async () => {
    const { desktop, host, shell } = await setUp();
    const app = await desktop.startApp();
    // curl gives up before the question would run out, so the 403 comes from the app's death.
    const run = shell(`${CURL} --max-time 50`);
    await desktop.notifications.waitFor(host);
    app.kill();
    expect((await run.finished()).stdout).toBe("403 ");
    expect(desktop.config).not.toContain(host);
  });
});
