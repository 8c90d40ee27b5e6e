//go:build before38

package main

import (
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
)

func share(state *structured.AllocatedState, id structured.DeviceID, shareID *types.UID) {
	shared := sets.New(structured.MakeSharedDeviceID(id, shareID))
	state.AllocatedSharedDeviceIDs = state.AllocatedSharedDeviceIDs.Union(shared)
}

func convert(slices []*resourceapi.ResourceSlice) []*resourceapi.ResourceSlice { return slices }
