/**
 * The types of every chart, by name: its `input`, its `context`, and the `value` of its states. Each
 * chart adds its own entry, so that one can refer to another's states without importing it.
 */
// biome-ignore lint/suspicious/noEmptyInterface: charts add to it by declaration merging.
export interface Charts {}

export type ChartName = keyof Charts;

export type Contexts = { [Name in ChartName]: Charts[Name]['context'] };

/** The top-level states of a state value. */
export type TopState<Value> = Value extends string ? Value : keyof Value & string;

/** Every state that a state value can be in, by its dotted path, such as `WORK.working`. */
export type StatePath<Value> = string extends Value
  ? string
  : Value extends string
    ? Value
    : {
        [State in keyof Value & string]-?:
          | State
          | `${State}.${StatePath<NonNullable<Value[State]>>}`;
      }[keyof Value & string];

export type StateOf<Name extends ChartName> = StatePath<Charts[Name]['value']>;
