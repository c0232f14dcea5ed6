export interface Diagnosis {
  name: string;
  /** A run works despite a warning, and does not start or finish with a failure. */
  verdict: 'ok' | 'warning' | 'failure';
  detail: string;
}
