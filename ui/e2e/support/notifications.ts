import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Desktop } from "./desktop";
import { until, type Running } from "./processes";

const SERVICE = "org.freedesktop.Notifications";

export interface Notification {
  title: string;
  body: string;
  buttons: string[];
  /** When it crossed the bus, in Unix milliseconds. */
  sentMs: number;
}

/** dunst, and a record of all that was sent to it. */
export class Notifications {
  private monitor?: Running;

  constructor(private readonly desktop: Desktop) {}

  async start() {
    const { desktop } = this;
    // dunst offers a notification's buttons to a menu program, which prints the chosen one.
    const menu = join(desktop.root, "menu");
    writeFileSync(menu, `#!/bin/sh\ngrep -m1 -F -f '${menu}.choice'\n`, { mode: 0o755 });
    const settings = join(desktop.root, "dunstrc");
    writeFileSync(
      settings,
      `[global]\ndmenu = ${menu}\nmarkup = full\n[urgency_normal]\ntimeout = 0\n`,
    );
    desktop.spawn("dunst", ["-config", settings]);
    const monitor = desktop.spawn("busctl", [
      "--user",
      "--json=short",
      "monitor",
      "--match",
      `interface=${SERVICE}`,
    ]);
    this.monitor = monitor;
    await until("dunst and the monitor", async () => {
      await desktop.bus(SERVICE, "/org/freedesktop/Notifications", SERVICE, "GetCapabilities");
      return monitor.stdout;
    });
  }

  /** Every notification so far, withdrawn ones too. */
  get sent(): Notification[] {
    const messages = (this.monitor?.stdout ?? "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return messages
      .filter(({ member }) => member === "Notify")
      .map((message) => {
        const [, , , title, body, actions] = message.payload.data as [
          string,
          number,
          string,
          string,
          string,
          string[],
        ];
        const buttons = actions.filter(
          (_, index) => index % 2 === 1 && actions[index - 1] !== "default",
        );
        return { title, body, buttons, sentMs: message["timestamp-realtime"] / 1000 };
      });
  }

  async showing() {
    return Number(await this.desktop.output("dunstctl", "count", "displayed"));
  }

  /** Waits for a notification that has these words to be the latest, and the only one on screen. */
  async waitFor(words: string) {
    return until(`a notification with "${words}"`, async () => {
      const latest = this.sent.at(-1);
      const matches = `${latest?.title}\n${latest?.body}`.includes(words);
      return matches && (await this.showing()) === 1 ? latest : undefined;
    }).catch((cause: unknown) => {
      throw new Error(`no "${words}" in ${JSON.stringify(this.sent)}`, { cause });
    });
  }

  async press(label: string) {
    writeFileSync(join(this.desktop.root, "menu.choice"), `#${label} (\n`);
    await this.desktop.output("dunstctl", "context");
  }

  async click() {
    await this.desktop.output("dunstctl", "action", "0");
  }
}
