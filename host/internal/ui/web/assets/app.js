// What every page does. A page's own script may import the same modules.
import "./forms.js";
import "./keys.js";
import "./live.js";
