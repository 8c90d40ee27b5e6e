// Command celcheck asks Kubernetes' own CEL compiler about device selectors.
//
// It reads one JSON question from each line of stdin, and writes one JSON answer for each.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"k8s.io/dynamic-resource-allocation/cel"
)

// The library's own structs are decoded from JSON, so that this builds with older releases too.
type question struct {
	Expression string
	Features   cel.Features
	Options    cel.Options
	Devices    []device
}

type answer struct {
	// Error is the library's type of error, or "panic".
	Error  string `json:"error"`
	Detail string `json:"detail"`
	Cost   uint64 `json:"cost"`
	// Results has a bool for each device, or the text of an error.
	Results []any `json:"results"`
}

func ask(q question) (a answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a = answer{Error: "panic", Detail: fmt.Sprint(cause)}
		}
	}()
	compiled := cel.GetCompiler(q.Features).CompileCELExpression(q.Expression, q.Options)
	if compiled.Error != nil {
		return answer{Error: string(compiled.Error.Type), Detail: compiled.Error.Detail}
	}
	a.Cost = compiled.MaxCost
	for _, each := range q.Devices {
		if matches, _, err := compiled.DeviceMatches(context.Background(), input(each)); err != nil {
			a.Results = append(a.Results, err.Error())
		} else {
			a.Results = append(a.Results, matches)
		}
	}
	return a
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var q question
		err := in.Decode(&q)
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = out.Encode(ask(q))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
