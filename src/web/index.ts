/** The web page: served on loopback, or exported as one file. The browser's part is in `page/`. */

export { exportPage } from './export.ts';
export { type PageServer, servePage } from './server.ts';
export { readTrace, type Subject } from './subject.ts';
