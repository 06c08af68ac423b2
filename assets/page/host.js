// Where the drawing code gets its arrays, and whom it tells of a gesture. The app fills this in
// with its server (served.js), and a shared file with what it holds (share/main.js).
export const host = /** @type {Host} */ ({});
