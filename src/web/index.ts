/** `partitur/web`: the page, served on loopback, or exported as one file. The browser's part is in `page/`. */

export type { ChartModules } from '../index.ts';
export { exportPage } from './export.ts';
export type { Takeover } from './run-routes.ts';
export { type PageServer, type ServeOptions, servePage } from './server.ts';
export { readTrace, type Subject } from './subject.ts';
