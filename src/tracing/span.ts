export type Attributes = Record<string, string | number | boolean | null | undefined>;

export interface OpenSpan {
  /** Unique in its run, and the same whenever the records are read. The span's id is made of it. */
  key: string;
  parent?: string;
  name: string;
  /** It stands for a request to another service. */
  isClient?: boolean;
  start: number;
  /** `error.type` marks a failure. */
  attributes: Attributes;
  events?: { name: string; time: number; attributes: Attributes }[];
}

export interface Span extends OpenSpan {
  end: number;
}
