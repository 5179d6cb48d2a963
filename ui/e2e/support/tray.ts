import type { Desktop } from "./desktop";
import { until } from "./processes";

const MENU = [
  "/org/ayatana/NotificationItem/tray_icon_tray_app_leash/Menu",
  "com.canonical.dbusmenu",
];

type Layout = [number, Record<string, { data: string | number } | undefined>, { data: Layout }[]];

/** The app's menu, read and clicked over the bus as a panel would. */
export class Tray {
  constructor(private readonly desktop: Desktop) {}

  /** The app has several connections, and one of them holds the menu. */
  private async items() {
    const listed = await this.desktop.output(
      "busctl",
      "--user",
      "--json=short",
      "list",
      "--unique",
    );
    const connections = JSON.parse(listed) as { name: string; process: string | null }[];
    const [owner, [, root]] = await Promise.any(
      connections
        .filter(({ process }) => process === "leash-app")
        .map(
          async ({ name }) =>
            [
              name,
              await this.desktop.bus<[number, Layout]>(
                name,
                ...MENU,
                "GetLayout",
                "iias",
                "0",
                "-1",
                "0",
              ),
            ] as const,
        ),
    );
    const flatten = ([id, properties, children]: Layout): {
      owner: string;
      id: number;
      label: string;
      checked: boolean;
    }[] => [
      {
        owner,
        id,
        label: String(properties.label?.data ?? ""),
        checked: properties["toggle-state"]?.data === 1,
      },
      ...children.flatMap(({ data }) => flatten(data)),
    ];
    return flatten(root)
      .slice(1)
      .filter(({ label }) => label);
  }

  /** Submenus included. */
  async labels() {
    return (await this.items()).map(({ label }) => label);
  }

  async isChecked(label: string) {
    return (await this.items()).find((item) => item.label === label)?.checked;
  }

  async click(label: string) {
    await until(`the menu item "${label}"`, async () => {
      const item = (await this.items()).find((item) => item.label === label);
      if (item)
        await this.desktop.bus(
          item.owner,
          ...MENU,
          "Event",
          "isvu",
          String(item.id),
          "clicked",
          "i",
          "0",
          "0",
        );
      return item;
    });
  }
}
