//! What `render` and `import` print, run on the real cluster.

mod render;
