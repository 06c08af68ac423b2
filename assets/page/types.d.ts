// What the server and the page say to each other: see sciviz_dash/web/exchange.py.
type Combine = "add" | "subtract" | undefined;
type Key = number | Record<string, number>;

/** The piece of work that the page shows, and when the server drew it. */
interface Seen {
  work: string | null;
  at: number;
}

interface Order {
  number: number;
  command: unknown[];
  work: string | null;
  seen_at: number;
  combine?: Combine;
}

/** An order that has no answer yet, with the control that gave it and the value shown there. */
interface Outgoing {
  order: Order;
  sent: boolean;
  region?: string;
  control?: string;
  value?: string;
}

interface Reply {
  work: string;
  at: number;
  received: number;
  waiting: number[];
  refused: number[];
  revision: string | null;
  whole: boolean;
  busy: boolean;
  changes: { id: string; prop: string; key: Key; value: unknown }[];
  progress: Record<string, [number, string]>;
  deliveries: ["download" | "link", string][];
}

/** The public part of a Plotly graph. */
interface Plot extends HTMLElement {
  layout: {
    meta?: Partial<Record<"click" | "lasso" | "zoom", string>>;
    xaxis: { autorange?: boolean; range: number[] };
    yaxis: { range: number[] };
  };
  on?(event: string, listener: (details: never) => void): void;
  removeAllListeners(event: string): void;
}

interface Window {
  dash_clientside: { set_props(id: string, props: Record<string, unknown>): void };
  Plotly: { relayout(plot: Plot, changes: object): Promise<void> };
  sciviz: object;
}
