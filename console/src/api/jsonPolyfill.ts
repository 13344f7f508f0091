import "core-js/actual/json/parse";
import "core-js/actual/json/raw-json";
