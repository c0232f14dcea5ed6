/** Advice names commands that mean the latest run. This makes them mean `run`, if one is given. */
export function forRun(advice: string, run: string | undefined): string {
  if (run === undefined) return advice;

  return advice
    .replace(/`partitur resume\b/g, `$& ${run}`)
    .replace(/`partitur (approve|deny|send|stop)\b[^`]*/g, `$& --run ${run}`);
}

/** For a command that changed a run which nobody owns. */
export function pausedAdvice(run: string | undefined): string {
  return forRun('The run is paused: go on with `partitur resume`.', run);
}
