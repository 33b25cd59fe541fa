// The JSON of the lab's server, as serialized by `lab/bench.py`, `controls.py` and `scenes.py`.

interface LocalizedText {
  en: string;
  pt: string;
}

/** A point of a drawing: x, y and the index of the selected pen. */
type DrawnPoint = number[];
type SettingValue = string | number | boolean | DrawnPoint[];
type Settings = Record<string, SettingValue>;

interface BaseControl {
  name: string;
  label: LocalizedText;
  default: SettingValue;
  /** If not empty, the control is visible only while one of these settings has a listed value. */
  visible_when: Record<string, SettingValue[]>;
}

interface ToggleControl extends BaseControl {
  kind: "toggle";
}

interface ChoiceControl extends BaseControl {
  kind: "choice";
  /** The Portuguese label of each value. In English, the value is its own label. */
  options: Record<string, string>;
}

interface SliderControl extends BaseControl {
  kind: "slider";
  minimum: number;
  maximum: number;
  step: number;
}

interface TextControl extends BaseControl {
  kind: "text";
  max_length: number;
  line_count: number;
}

interface DrawingControl extends BaseControl {
  kind: "drawing";
  max_points: number;
}

type Control = ToggleControl | ChoiceControl | SliderControl | TextControl | DrawingControl;

interface Tab {
  name: string;
  title: LocalizedText;
  description: LocalizedText;
}

interface Bench extends Tab {
  /** The options for steps per frame. Empty if the bench has no steps. */
  speeds: number[];
  default_speed: number;
  controls: Control[];
}

interface Layer {
  kind: "markers" | "segments" | "polyline" | "labels" | "image";
  points: number[][];
  /** CSS colors or names of theme colors. `colors` and `sizes` have one entry, or one per item. */
  colors: string[];
  sizes: number[];
  /** Labels only. */
  texts: string[];
  /** Images only: the RGBA bytes of a square image, in base64. */
  pixels: string;
  is_smooth: boolean;
}

interface Panel {
  title: LocalizedText;
  layers: Layer[];
  /** Minimum x, minimum y, maximum x and maximum y, in the coordinates of the layers. */
  bounds: number[];
  /** For a chart, the labels of minimum y, maximum y and maximum x. */
  tick_labels: string[];
  series_names: LocalizedText[];
  is_wide: boolean;
  /** The drawing to which a click adds a point. */
  drawing_name: string | null;
  /** Whether dragging adds points too. */
  accepts_strokes: boolean;
}

interface Frame {
  run_id: string;
  panels: Panel[];
  notes: LocalizedText[];
  /** The header row and the body rows, or nothing. */
  table: string[][];
  step_count: number;
  is_done: boolean;
  snippet: string;
}
