// All that the 3D picture needs, after common.js.

{{ vectors.js }}
{{ models.js }}
{{ shaders.js }}
{{ renderer.js }}
{{ camera.js }}
{{ sight.js }}
{{ cell.js }}
{{ stage.js }}
