// Asks kubeverdict about a ResourceClaim and an update to it, as a Go controller would.
package main

//go:generate buf generate

import (
	"context"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/validation/field"

	pb "example.com/controller/gen/kubeverdict/v1"
)

// The timeout is the deadline of each call, retries included. A replica that is overloaded or
// stopping can answer CANCELLED; grpc-go never retries a call that its own caller cancelled.
const serviceConfig = `{
	"loadBalancingConfig": [{"round_robin": {}}],
	"methodConfig": [{
		"name": [{"service": "kubeverdict.v1.ValidationService"}],
		"timeout": "5s",
		"retryPolicy": {
			"maxAttempts": 5,
			"initialBackoff": "0.1s",
			"maxBackoff": "1s",
			"backoffMultiplier": 2,
			"retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"]
		}
	}]
}`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: controller HOST:PORT")
	}
	conn := must(grpc.NewClient(os.Args[1],
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceConfig)))
	defer conn.Close()
	client := pb.NewValidationServiceClient(conn)
	ctx := context.Background()

	claim := &resourcev1.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "training", Namespace: "ml"},
		Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{
			Requests: []resourcev1.DeviceRequest{{
				Name:    "gpu",
				Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: "gpu.example.com", Count: 2},
			}},
		}},
	}
	created := must(client.Validate(ctx, &pb.ValidateRequest{Object: encode(claim)}))
	report("create", created.Verdict)

	bigger := claim.DeepCopy()
	bigger.Spec.Devices.Requests[0].Exactly.Count = 4
	updated := must(client.ValidateUpdate(ctx, &pb.ValidateUpdateRequest{
		Object:    encode(bigger),
		OldObject: encode(claim),
	}))
	report("update", updated.Verdict)
}

// The encoder fills in apiVersion and kind, which typed objects usually leave empty.
var encoder = func() runtime.Encoder {
	scheme := runtime.NewScheme()
	if err := resourcev1.AddToScheme(scheme); err != nil {
		log.Fatal(err)
	}
	wire := protobuf.NewSerializer(scheme, scheme)
	return serializer.NewCodecFactory(scheme).WithoutConversion().
		EncoderForVersion(wire, resourcev1.SchemeGroupVersion)
}()

// encode gives the bytes that client-go would send to kube-apiserver.
func encode(object runtime.Object) *pb.KubeObject {
	data := must(runtime.Encode(encoder, object))
	return &pb.KubeObject{Form: &pb.KubeObject_KubernetesProtobuf{KubernetesProtobuf: data}}
}

// errorList suits apierrors.NewInvalid. It is also empty for a kind that is not judged, so only
// the verdict's outcome says that an object is valid.
func errorList(verdict *pb.Verdict) (errs field.ErrorList) {
	for _, violation := range verdict.Violations {
		errs = append(errs, &field.Error{
			Type:     field.ErrorType(violation.Reason),
			Field:    violation.Field,
			BadValue: field.OmitValueType{}, // The message quotes the value where that helps.
			Detail:   violation.Message,
			Origin:   violation.Rule,
		})
	}
	return errs
}

// condition leaves the transition time to meta.SetStatusCondition.
func condition(verdict *pb.Verdict) metav1.Condition {
	c := verdict.Condition
	return metav1.Condition{
		Type:               c.Type,
		Status:             metav1.ConditionStatus(c.Status),
		ObservedGeneration: c.ObservedGeneration,
		Reason:             c.Reason,
		Message:            c.Message,
	}
}

func report(operation string, verdict *pb.Verdict) {
	fmt.Printf("%s: %s\n", operation, verdict.Outcome)
	for _, err := range errorList(verdict) {
		fmt.Printf("  %v\n", err)
	}
	c := condition(verdict)
	fmt.Printf("  %s=%s (%s)\n", c.Type, c.Status, c.Reason)
}

// must keeps the example short; a reconciler returns the error and is called again.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
