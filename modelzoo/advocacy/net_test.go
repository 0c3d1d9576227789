package advocacy

import (
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/modelzoo/nn"
)

func changed(c Config, change func(*Config)) Config {
	change(&c)
	return c
}

func TestWeightsHaveThePapersShapes(t *testing.T) {
	images, series := Paper(10, 1, 28, 28), Paper(2, 76, 48)
	for _, c := range []struct {
		config Config
		shapes map[string][]int
	}{
		{images, map[string][]int{
			"encoder.conv1": {32, 1, 3, 3}, "encoder.conv4": {64, 64, 3, 3},
			"advocate.9.decoder.up1": {64, 32, 3, 3}, "advocate.9.decoder.up2": {32, 16, 2, 2}, "advocate.9.decoder.up3": {16, 8, 2, 2},
			"advocate.9.decoder.up4": {8, 4, 5, 5}, "advocate.9.decoder.mix": {2, 4, 3, 3}, "advocate.9.decoder.out": {1, 2, 1, 1},
			"judge.conv1": {32, 10, 3, 3}, "judge.hidden": {512, 1024}, "judge.out": {10, 512},
		}},
		{series, map[string][]int{
			"encoder.conv1": {32, 76, 3}, "advocate.1.decoder.up4": {64, 64, 5}, "advocate.1.decoder.out": {76, 64, 1},
			"judge.conv1": {64, 152, 3}, "judge.conv3": nil, "judge.hidden": {64, 64 * 11},
		}},
		{changed(images, func(c *Config) { c.SeparateEncoders, c.AdvocateBlocks, c.JudgeBlocks = true, 1, 3 }), map[string][]int{
			"encoder.conv1": nil, "advocate.3.encoder.stage2.0": {64, 32, 3, 3}, "advocate.3.encoder.stage2.1": nil,
			"judge.stage1.2": {32, 32, 3, 3}, "judge.conv3": {64, 64, 2, 2}, "judge.hidden": {512, 1024},
		}},
		{changed(images, func(c *Config) { c.Advocates = 0 }), map[string][]int{"encoder.conv1": nil, "judge.conv1": {32, 1, 3, 3}}},
	} {
		net, err := New(c.config)
		if err != nil {
			t.Fatal(err)
		}
		shapes := map[string][]int{}
		for _, p := range net.Params() {
			if shapes[p.Name] != nil {
				t.Errorf("%+v: two parameters are named %s", c.config, p.Name)
			}
			shapes[p.Name] = p.Shape
		}
		for layer, want := range c.shapes {
			if got := shapes[layer+".weight"]; !slices.Equal(got, want) {
				t.Errorf("%+v: %s has shape %v, want %v", c.config, layer, got, want)
			}
		}
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	good := Paper(10, 1, 28, 28)
	for _, c := range []struct {
		want   string
		config Config
	}{
		{"input shape", Config{}},
		{"input shape", Paper(10, 1, 8, 8, 8)},
		{"input shape", Paper(10, 1, 0)},
		{"2 to 1000 classes", Paper(1, 1, 28, 28)},
		{"2 to 1000 classes", Paper(1001, 1, 28, 28)},
		{"0, 1 or 10 advocates", changed(good, func(c *Config) { c.Advocates = 3 })},
		{"residual blocks", changed(good, func(c *Config) { c.JudgeBlocks = -1 })},
		{"residual blocks", changed(good, func(c *Config) { c.AdvocateBlocks = 65 })},
		{"share an encoder", changed(good, func(c *Config) { c.Probe, c.SeparateEncoders = true, true })},
		{"maps are", changed(good, func(c *Config) { c.Maps = nn.Softmax })},
		{"values an example", Paper(10, 1<<30, 1<<30, 1<<30)},
		{"parameters", Paper(2, 1, 1000, 1000)},
	} {
		if _, err := New(c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.want)
		}
	}
}
