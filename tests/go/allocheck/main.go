// Command allocheck asks Kubernetes' own allocator for the devices that claims get on each node.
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

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
)

type question struct {
	Features structured.Features
	Nodes    []*corev1.Node
	Classes  classes
	Slices   []*resourceapi.ResourceSlice
	Held     []resourceapi.DeviceRequestAllocationResult
	Claims   []*resourceapi.ResourceClaim
}

type answer struct {
	// Error is set if the scheduler would give up on every node.
	Error string `json:"error"`
	// Allocations has one for each claim, or is null if they cannot be met.
	Allocations []resourceapi.AllocationResult `json:"allocations"`
}

type classes []*resourceapi.DeviceClass

func (c classes) List() ([]*resourceapi.DeviceClass, error) { return c, nil }

func (c classes) Get(name string) (*resourceapi.DeviceClass, error) {
	for _, class := range c {
		if class.Name == name {
			return class, nil
		}
	}
	return nil, fmt.Errorf("no class %q", name)
}

var selectors = cel.NewCache(100, cel.Features{EnableConsumableCapacity: true})

func ask(q question) (map[string]answer, error) {
	state := structured.AllocatedState{
		AllocatedDevices:   sets.New[structured.DeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	for _, result := range q.Held {
		id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		if result.ShareID == nil {
			state.AllocatedDevices.Insert(id)
			continue
		}
		share(&state, id, result.ShareID)
		state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity))
	}
	ctx := context.Background()
	allocator, err := structured.NewAllocator(ctx, q.Features, state, q.Classes, convert(q.Slices), selectors)
	if err != nil {
		return nil, err
	}
	answers := map[string]answer{}
	for _, node := range q.Nodes {
		allocations, err := allocator.Allocate(ctx, node, q.Claims)
		if err != nil && !errors.Is(err, structured.ErrFailedAllocationOnNode) {
			answers[node.Name] = answer{Error: err.Error()}
		} else {
			answers[node.Name] = answer{Allocations: allocations}
		}
	}
	return answers, nil
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var q question
		if err := in.Decode(&q); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		answers, err := ask(q)
		if err == nil {
			err = out.Encode(answers)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
