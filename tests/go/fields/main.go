// Prints, as JSON, the kinds in the mirrored groups of k8s.io/api, and the fields of their structs.
package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strconv"
	"strings"

	apps "k8s.io/api/apps/v1"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/api/resource/v1alpha3"
	"k8s.io/api/resource/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The groups that every version from 1.32 has. A since_*.go file adds a later one.
var groups = runtime.NewSchemeBuilder(
	core.AddToScheme, apps.AddToScheme, batch.AddToScheme, v1alpha3.AddToScheme, v1beta1.AddToScheme,
)

type field struct {
	Name   string `json:"name"` // In JSON; for an embedded struct, which has none, in protobuf.
	Number int    `json:"number"`
	Label  string `json:"label"` // "optional" for a pointer, "repeated", "map", or empty.
	Type   string `json:"type"`  // Of one value: a scalar, or a key of the structs.
}

var labels = map[reflect.Kind]string{
	reflect.Pointer: "optional", reflect.Slice: "repeated", reflect.Map: "map",
}

type structs map[string][]field

// add records a struct and those inside it, and returns the type's name.
func (known structs) add(goType reflect.Type) string {
	if goType.Kind() != reflect.Struct {
		return goType.Kind().String()
	}
	name := goType.PkgPath() + "." + goType.Name()
	if _, seen := known[name]; seen {
		return name
	}
	known[name] = []field{}
	for index := range goType.NumField() {
		// TypeMeta has no tag, since it travels in the envelope.
		if member := goType.Field(index); strings.Contains(member.Tag.Get("protobuf"), ",") {
			described := known.describe(member)
			known[name] = append(known[name], described)
		}
	}
	return name
}

func (known structs) describe(member reflect.StructField) field {
	tag := member.Tag.Get("protobuf") // Such as "bytes,2,opt,name=spec".
	number, err := strconv.Atoi(strings.Split(tag, ",")[1])
	if err != nil {
		log.Fatalf("%s: %v", member.Name, err)
	}
	jsonName, _, _ := strings.Cut(member.Tag.Get("json"), ",")
	_, protobufName, _ := strings.Cut(tag, "name=")
	name := cmp.Or(jsonName, protobufName, strings.ToLower(member.Name[:1])+member.Name[1:])
	value, label := member.Type, labels[member.Type.Kind()]
	if label != "" {
		value = value.Elem()
	}
	return field{name, number, label, known.add(value)}
}

func main() {
	scheme := runtime.NewScheme()
	if err := groups.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	kinds, known := map[string]string{}, structs{}
	for kind, goType := range scheme.AllKnownTypes() {
		kinds[kind.Version+" "+kind.Kind] = known.add(goType)
	}
	output := map[string]any{"kinds": kinds, "structs": known}
	if err := json.NewEncoder(os.Stdout).Encode(output); err != nil {
		log.Fatal(err)
	}
}
