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
  for_latest?: boolean;
}

/** An order that has no answer yet, with the control that gave it and the value shown there. */
interface Outgoing {
  order: Order;
  sent: boolean;
  region?: string;
  control?: string;
  value?: string;
}

interface Change {
  id: string;
  prop: string;
  key: Key;
  value: unknown;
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
  changes: Change[];
  progress: Record<string, [number, string]>;
  deliveries: ["download" | "link", string][];
}

/** See host.js. `send` takes a command of a figure's meta, and the value for its blank. */
interface Host {
  array(key: string): Promise<ArrayBuffer>;
  cellName(key: string, cell: number): Promise<string>;
  send(command: string, value: unknown, about: { combine?: Combine; control?: string; latestOnly?: boolean }): void;
}

/** `frame` has the lowest corner, then the highest. Arrays go by their keys: see charts/raster.py. */
interface CellsSpec {
  layers: LayerSpec[];
  frame: number[];
  notes: Note[];
  above_lines: boolean;
  unselected_colour: string;
}

/** `groups` are in drawing order. */
interface LayerSpec {
  positions: string;
  codes: string;
  selected: string | null;
  names: string | null;
  groups: { code: number; name: string; colour: string }[];
  continuous: boolean;
  size: number;
  opacity: number;
  dimming: { share: number; opacity: number };
  symbol: string;
}

interface Note {
  at: number[];
  shift: number[];
  words: string;
  colour: string;
  size: number;
  across: "left" | "center" | "right";
  above: boolean;
}

interface Layer {
  spec: LayerSpec;
  codes: Int16Array;
  selected: Uint8Array | null;
}

/** All that moves: for each layer, the two or three coordinates of every cell. */
interface Picture {
  positions: Float32Array[];
  frame: number[];
  notes: Note[];
}

/** A point `along` the way between two pictures. `pace` is how slowly cells approach it, in ms. */
interface Blend {
  from: Picture;
  to: Picture;
  along: number;
  pace: number;
}

/** A note at its place on screen. */
interface Placed {
  note: Note;
  x: number;
  y: number;
}

/** Pixels for each unit of a plot, and the place of its origin. */
interface Transform {
  across: number;
  down: number;
  x: number;
  y: number;
}

interface Vector {
  x: number;
  y: number;
  z: number;
}

/** As Plotly has it. */
interface Camera {
  eye: Vector;
  center?: Vector;
  up?: Vector;
}

/** `directions` are right, down and ahead. `focus` is the pixels that a unit spans, a unit away. */
interface Sight {
  from: number[];
  directions: number[][];
  focus: number;
  width: number;
  height: number;
}

interface Ink {
  rgb: number;
  opacity: number;
}

/** `inkOf` and `ranks` have an entry for each cell. */
interface Inked {
  inks: Ink[];
  inkOf: Uint16Array;
  ranks: Uint16Array;
  rankCount: number;
}

/** `figure` is a checksum of all but the `cells`, and `home` a scene's first camera. The rest are commands. */
type Meta = Partial<Record<"click" | "lasso" | "zoom", string> & { cells: CellsSpec; figure: number; home: Camera }>;

interface Figure {
  layout: { meta: Meta };
}

/** The public part of a Plotly graph. */
interface Plot extends HTMLElement {
  data?: { meta?: { drag: string; corners: number[][] } }[];
  layout: {
    meta?: Meta;
    uirevision?: unknown;
    scene?: { camera: Camera };
    xaxis: { autorange?: boolean; range: number[] };
    yaxis: { range: number[] };
  };
  on?(event: string, listener: (details: never) => void): void;
  removeAllListeners(event: string): void;
}

interface Window {
  dash_clientside: { set_props(id: string, props: Record<string, unknown>): void };
  Plotly: {
    Plots: { resize(plot: Plot): Promise<unknown> };
    react(plot: HTMLElement, figure: object): Promise<Plot>;
    relayout(plot: Plot, changes: object): Promise<void>;
    Fx: { loneHover(label: object, where: object): void };
  };
  sciviz: object;
}
