// The JSON that `report/payload.py` embeds, and the explorer's state.
// A `unit` is an index into the map's cells. A `row` is an index into the arrays of `Rows`.

type Point = [number, number];

interface Lattice {
  centers: Point[];
  /** The corners of a cell, relative to its center. */
  cornerOffsets: Point[];
  columnCount: number;
}

/** Per bin, which is a unit or a group: the count and the sum of the non-missing values. */
interface NumberTotals {
  counts: number[];
  /** Null where a page without rows suppresses it. */
  sums: (number | null)[];
}

interface LevelTotals {
  /** Per bin: the number of non-missing values, or 0 if a page without rows suppresses the bin. */
  counts: number[];
  /** Indexed by bin, then by level. 0 where a page without rows suppresses it. */
  levelCounts: number[][];
}

type ColumnTotals = NumberTotals | LevelTotals;

interface Totals {
  /** Per bin. */
  rowCounts: number[];
  /** Parallel to `Payload.columns`. */
  columnTotals: ColumnTotals[];
}

/** Its totals are by unit. */
interface NumericColumn extends NumberTotals {
  kind: "numeric";
  name: string;
  isFeature: boolean;
  /** Whether it is the presence of a keyword, as 0 or 100. */
  isKeyword: boolean;
  /** For an ordinal column, the labels of the values 1, 2 and so on. Otherwise empty. */
  ordinalLabels: string[];
  /** If `linearWidth` is not 0, asinh(value / linearWidth) is applied before standardizing. */
  scale: { mean: number; standardDeviation: number; linearWidth: number };
  /** The values at the start, midpoint and end of the color ramp. */
  colorRange: number[];
  /** Per unit: the prototype's value, in the column's original units. */
  componentPlane: (number | null)[];
  /** Per row. */
  values: (number | null)[];
}

/** Its totals are by unit. */
interface CategoricalColumn extends LevelTotals {
  kind: "categorical";
  name: string;
  isFeature: boolean;
  levelLabels: string[];
  /** By row: the text of the cells that have no level of their own. */
  rareValues: Record<number, string>;
  /** Per row: the index of its level. */
  values: (number | null)[];
}

type Column = NumericColumn | CategoricalColumn;

/** A column of names, codes or dates, as the table spells them. */
interface IdentifierColumn {
  name: string;
  values: (string | null)[];
  /** Whether `Rows.timestamps` holds its dates. */
  isDate: boolean;
}

/** Entities that are observed in several periods. Both are indices, and -1 is none. */
interface Panel {
  /** Per row. */
  rowEntities: number[];
  rowPeriods: number[];
  /** In chronological order. */
  periodLabels: string[];
}

/** One partition of the rows. Its totals are by group. */
interface Grouping extends Totals {
  names: string[];
  /** The names before config.toml or a saved copy of the page renamed them. */
  automaticNames: string[];
  /** Per unit: the group that colors it. */
  unitGroups: number[];
  /** Per row. -1 for a row that could not be mapped. */
  rowGroups: number[];
  rowConfidences: (number | null)[];
}

/** The rows that the page embeds. For a large table they are a sample. */
interface Rows {
  /** The position of each row in the input, counted from 1. */
  rowNumbers: number[];
  /** For display. A repeated name is followed by the row's date or number. */
  names: string[];
  nameColumn: IdentifierColumn | null;
  /** The other columns that identify a row. */
  identifierColumns: IdentifierColumn[];
  /** Null unless the rows are a sample: the number of the table's rows that each row represents. */
  weights: number[] | null;
  /** The best-matching unit, or -1 for a row that could not be mapped. */
  units: number[];
  anomalyScores: (number | null)[];
  unusualIndices: number[];
  uncertainIndices: number[];
  reasons: Record<number, string>;
  /** The nearest rows, in order of distance, padded with -1. */
  neighbors: number[][];
  /** For a map of texts: each row's keywords, separated by spaces. */
  keywords: string[] | null;
  /** Seconds since the Unix epoch. */
  timestamps: (number | null)[] | null;
}

interface Payload {
  sourceName: string;
  /** The number of rows in the table, whether embedded or not. */
  rowCount: number;
  lattice: Lattice;
  /** These four arrays have one entry per unit. */
  hitCounts: number[];
  uMatrix: number[];
  meanAnomalyScores: (number | null)[];
  similarityColors: string[];
  anomalyThreshold: number;
  colorRamp: string[];
  palette: string[];
  defaultGroupCount: number;
  /** Keyed by the number of groups. */
  groupings: Record<number, Grouping>;
  columns: Column[];
  rows: Rows | null;
  panel: Panel | null;
  /** Without rows, the statistics of fewer rows than this are suppressed. */
  minDisclosedRows: number;
  /** The run's config.toml without its `[groups]` table, or null for new rows. */
  config: string | null;
}

/** A scope, which is a set of units or a group or neither, and optionally a row. */
interface MapSelection {
  units: number[];
  group: number | null;
  row: number | null;
}

/** A selection in which `units` is also filled in for a group or a row. */
interface ResolvedSelection extends MapSelection {
  title: string;
}

/** With no levels, or with null bounds, it passes every row. */
type Filter =
  | { columnIndex: number; levels: number[] }
  | { columnIndex: number; minimum: number | null; maximum: number | null };

/** Everything that the user can change. The URL fragment mirrors it. */
interface State extends MapSelection {
  groupCount: number;
  coloringKey: string;
  query: string;
  showsTrajectory: boolean;
  /** The user's names for groups, keyed by `${groupCount}.${group}`. */
  groupNames: Record<string, string>;
  /** At most one for each column. */
  filters: Filter[];
  /** An index into `Panel.periodLabels`, or null for all periods. */
  period: number | null;
  sortOrder: { key: string; isDescending: boolean } | null;
}

interface Coloring {
  title: string;
  /** Per unit. Null where a unit has no data. */
  unitColors: (string | null)[];
  legend: import("nervura/ui/colors.js").Legend;
  /** Format the value that a unit's color encodes. */
  describeUnit?(unit: number): string;
  /** Defined if rows have values of their own, apart from their unit's. */
  getRowColor?(row: number): string | null;
}
