export { bundleRun, unbundleRun } from './bundle.ts';
export { type CleanResult, clean } from './clean.ts';
export { diffOf, type LandResult, land } from './land.ts';
