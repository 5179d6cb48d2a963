// The app's cost at rest, and its speed. See bench/app.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { Desktop } from "../support/desktop";
import { until } from "../support/processes";
import { keys } from "../support/window";

const IDLE_SECONDS = 20;
const ROUNDS = 15;

const report = (name: string, figure: string) =>
  process.stdout.write(`${name.padEnd(40)}${figure}\n`);
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

function spread(times: number[]) {
  const sorted = times.toSorted((a, b) => a - b).map((time) => time.toFixed(0));
  return `median ${sorted[sorted.length >> 1]} ms, worst ${sorted.at(-1)} ms`;
}

/** The app and its web view's helpers, which share its session. */
async function usage(desktop: Desktop, session: number | undefined) {
  const pids = (await desktop.output("ps", "-o", "pid=", "-s", String(session)))
    .trim()
    .split(/\s+/);
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`),
  );
  const figure = (file: string, pattern: RegExp) =>
    Number(pattern.exec(readFileSync(file, "utf8"))?.[1]);
  return {
    cpuMs: sum(threads.map((thread) => figure(`${thread}/schedstat`, /^(\d+)/))) / 1e6,
    pssMiB: sum(pids.map((pid) => figure(`/proc/${pid}/smaps_rollup`, /Pss:\s+(\d+)/))) / 1024,
  };
}

test("at rest", async () => {
  const desktop = await Desktop.start();
  const { child } = await desktop.startApp();
  async function measure(name: string) {
    // Idle worker threads retire after ten seconds, and would take their CPU time out of the sum.
    await sleep(15_000);
    const before = await usage(desktop, child.pid);
    await sleep(IDLE_SECONDS * 1000);
    const { cpuMs, pssMiB } = await usage(desktop, child.pid);
    report(
      name,
      `${(cpuMs - before.cpuMs).toFixed(1)} ms of CPU in ${IDLE_SECONDS} s, ${pssMiB.toFixed(0)} MiB PSS`,
    );
  }
  await measure("Idle, in the menu bar");
  await desktop.tray.click("Open Leash");
  await measure("Idle, window open");
  await desktop.output("wmctrl", "-c", "Leash");
  await measure("Idle, window closed again");
});

test("denial to notification", async () => {
  const desktop = await Desktop.start();
  const file = desktop.write("data/a", "x");
  await desktop.startApp();
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    // A project each, so that no round folds into the one before.
    const run = desktop.leashIn(
      desktop.folder(`src/p${round}`),
      "bash",
      "-c",
      'echo "$EPOCHREALTIME"; : <"$0"',
      file,
    );
    const deniedMs = Number((await run.finished()).stdout) * 1000;
    const { sentMs } = await until("the notification", () => desktop.notifications.sent[round]);
    times.push(sentMs - deniedMs);
  }
  report("Denial to notification", spread(times));
});

test("the window", async () => {
  const desktop = await Desktop.start();
  const projects = Array.from(
    { length: 1000 },
    (_, number) => `[projects."~/src/p${number}"]\n`,
  ).join("");
  desktop.config = projects;
  const window = await desktop.openApp();
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await window.script(
      `window.seen = new Promise((done) => new MutationObserver(() => part.textContent.includes("~/new${round}") && done(Date.now())).observe(part, { subtree: true, childList: true, characterData: true }))`,
    );
    const savedMs = Date.now();
    desktop.config = `[projects."~/new${round}"]\n${projects}`;
    times.push((await window.script<number>("return window.seen")) - savedMs);
  }
  report("Outside edit to window, 1,000 projects", spread(times));

  const data = desktop.folder("data");
  for (let number = 0; number < 10_000; number++) writeFileSync(`${data}/${number}`, "");
  await desktop.leash("sh", "-c", `cat $(seq -f '${data}/%g' 0 9999)`).finished();
  await window.in("Blocked").shows("10000 items");
  await window.in("Blocked").sendKeys(keys.right);
  await window.in("Run").shows("Exit status");
  // A move of one pixel changes no rows, so it shows what painting alone costs on this screen.
  const moves = [
    ["Projects", "100"],
    ["Blocked", "100"],
    ["Blocked", "frame % 2 ? 1 : -1"],
  ] as const;
  for (const [list, step] of moves) {
    const frames = await window.in(list).script<number[]>(`return (async () => {
      const times = [];
      for (let frame = 0, last = performance.now(); frame < 200; frame++) {
        part.scrollTop += ${step};
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - last);
        last = performance.now();
      }
      return times;
    })()`);
    report(
      step === "100" ? `A frame while scrolling ${list}` : "A frame of painting alone",
      spread(frames),
    );
  }
});
