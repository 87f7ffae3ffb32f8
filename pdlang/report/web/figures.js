// The figures that a backend with dynamics adds to the result.

function showFigures({ figures }) {
  byId("figures-card").hidden = !Object.keys(figures).length;
}
