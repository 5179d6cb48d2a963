<script lang="ts" module>
  const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";
  const bell =
    "M3 11.5c1-1 1.25-2.2 1.25-5a3.75 3.75 0 0 1 7.5 0c0 2.8.25 4 1.25 5ZM6.75 13.75h2.5";
  const eye =
    "M1.5 8Q4 3.75 8 3.75T14.5 8Q12 12.25 8 12.25T1.5 8ZM8 6.25a1.75 1.75 0 1 0 0 3.5 1.75 1.75 0 0 0 0-3.5Z";
  const slash = "M2.5 2.5l11 11";

  const shapes = {
    activity: "M1.5 8.5h2.75l2-5.5 3.25 10 2-4.5h3",
    bell,
    check: `${ring}M5.4 8.2l1.9 1.9 3.3-4`,
    chevron: "M6 3.5 10.5 8 6 12.5",
    close: "M4 4l8 8M12 4l-8 8",
    cross: `${ring}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
    eye,
    eyeOff: eye + slash,
    file: "M9 1.75H4.75a1.25 1.25 0 0 0-1.25 1.25v10a1.25 1.25 0 0 0 1.25 1.25h6.5A1.25 1.25 0 0 0 12.5 13V5.25ZM9 1.75v3.5h3.5",
    folder:
      "M1.75 4.25A1.25 1.25 0 0 1 3 3h2.9l1.5 1.5H13a1.25 1.25 0 0 1 1.25 1.25v6A1.25 1.25 0 0 1 13 13H3a1.25 1.25 0 0 1-1.25-1.25ZM1.75 6.75h12.5",
    globe: `${ring}M1.75 8h12.5M8 1.75c-3.6 3.4-3.6 9.1 0 12.5 3.6-3.4 3.6-9.1 0-12.5`,
    info: `${ring}M8 7.5V11M8 5.1v.1`,
    layers:
      "M8 2l6.25 3.25L8 8.5 1.75 5.25ZM1.75 8.1 8 11.35l6.25-3.25M1.75 10.9 8 14.15l6.25-3.25",
    lock: "M4.5 7h7a1 1 0 0 1 1 1v5a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1ZM5.25 7V4.75a2.75 2.75 0 0 1 5.5 0V7",
    minus: `${ring}M5.25 8h5.5`,
    mute: bell + slash,
    pencil: "M2.5 13.5l.75-3.25 7.5-7.5a1.77 1.77 0 0 1 2.5 2.5l-7.5 7.5ZM9.75 3.75l2.5 2.5",
    plus: "M8 2.5v11M2.5 8h11",
    question: `${ring}M6.2 6.4c.1-2.1 3.6-2.1 3.6 0C9.8 7.8 8 7.7 8 9.1M8 11.2v.1`,
    search: "M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5ZM10.5 10.5 14 14",
    shield:
      "M8 1.5l5.25 2v4.25c0 3-2 5.4-5.25 6.75-3.25-1.35-5.25-3.75-5.25-6.75V3.5ZM5.75 8l1.6 1.6 2.9-3.4",
    terminal:
      "M3 2.75h10A1.25 1.25 0 0 1 14.25 4v8A1.25 1.25 0 0 1 13 13.25H3A1.25 1.25 0 0 1 1.75 12V4A1.25 1.25 0 0 1 3 2.75ZM4.5 6l2 1.75-2 1.75M8.25 9.75h3",
    updown: "M4.5 6 8 2.5 11.5 6M4.5 10 8 13.5l3.5-3.5",
    warning: "M8 2l6.5 11.5h-13ZM8 6.5v3M8 11.4v.1",
  };

  export type IconName = keyof typeof shapes;
</script>

<script lang="ts">
  let { name, size = 16 }: { name: IconName; size?: number } = $props();
</script>

<svg
  viewBox="0 0 16 16"
  width={size}
  height={size}
  stroke-width={size > 20 ? 1 : size < 13 ? 1.8 : 1.25}
  aria-hidden="true"
>
  <path d={shapes[name]} />
</svg>

<style>
  svg {
    display: block;
    flex: none;
    fill: none;
    stroke: currentcolor;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
</style>
