// What a shared file holds: see sciviz_dash/exports/share/.
interface Content {
  title: string;
  views: View[];
  scales: Record<string, { type: "<f4" | "<i2" | "u1"; low: number[]; step: number[] }>;
  configs: { plain: object; cells: object };
}

/** A tab of a piece of work, or a step of a lesson. `moved` is the step after a move that no slider makes. */
interface View {
  name?: string;
  facts: string;
  explore?: ExploreSpec;
  tiles?: TileSpec[];
  chosen?: string | null;
  prose?: boolean;
  lesson?: { text: string; move: string | null };
  moved?: View;
}

/** `colouring` is the first one shown, and `genes` what this data's features are called. */
interface ExploreSpec {
  cards: CardSpec[];
  verdict: Remark | null;
  colourings: Colouring[];
  colouring: number;
  genes: string;
  selection: string | null;
  subset: string;
  scores: TileSpec | null;
}

interface Colouring {
  title: string;
  kind: "labels" | "column" | "gene";
  inks: Pick<LayerSpec, "codes" | "groups" | "continuous" | "opacity" | "dimming">;
  entries?: Entry[];
  ramp?: string[];
  ends?: string[];
}

interface Entry {
  code: number;
  name: string;
  colour: string;
  size: number;
}

/** `home` is the stop that was shared, and `invited` the one that a lesson asks for.
 * If it is `named`, the words on its plot are the labels' names. */
interface CardSpec {
  title: string;
  colour: string;
  summary: string;
  extension: string;
  settings: string[];
  slider?: { label: string; help: string; values: string[]; invited: number | null };
  poses: Pose[];
  home: number;
  named: boolean;
}

/** A stored picture, at a stop of the card's slider. Only an exact one is `judged`. */
interface Pose {
  stop: number;
  cells: CellsSpec;
  judged?: Judged;
}

interface Remark {
  tone: string;
  sign: string;
  headline: string;
  evidence: string;
}

/** `roomier` has the figure's names as they are placed in larger plots. */
interface Judged {
  figure: StoredFigure;
  roomier: { pixels: number[]; names: object[] }[];
  notes: string[];
  mark: string;
  equation: string;
  verdict: (Remark & { words: string }) | null;
  details: TileSpec | null;
  elbow?: StoredFigure;
  markers?: string[];
}

interface StoredFigure {
  data: object[];
  layout: { meta: Meta; annotations: object[] };
}

/** One that is `of` a group is shown only while that group is chosen. */
interface TileSpec {
  title: string;
  words: string[];
  cautions: string[];
  about?: string[];
  figure?: StoredFigure;
  least?: Record<string, string>;
  key?: [string, string][];
  table?: { headings: string[]; rows: Row[] };
  of?: string;
}

interface Row {
  cells: string[];
  strong?: boolean;
  colour?: string;
  group?: string;
  gene?: string;
}

/** What a view shows, and what it does for each command that its figures carry. */
interface Shown {
  element: HTMLElement;
  commands: Record<string, (value: never) => void>;
}
