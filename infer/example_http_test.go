package infer_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/moot/moot/infer"
)

// sidesModel tells which half of a 4×4 picture is brighter.
//
//go:embed testdata/sides.onnx
var sidesModel []byte

// readPicture bounds both the upload and the picture, since a small file can declare a huge one.
func readPicture(w http.ResponseWriter, r *http.Request) (image.Image, error) {
	const maxBytes, maxSide = 1 << 20, 1024
	file, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	if err != nil {
		return nil, err
	}
	header, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if max(header.Width, header.Height) > maxSide {
		return nil, errors.New("the picture is too large")
	}
	return png.Decode(bytes.NewReader(file))
}

// classifyHandler shares one model between all requests.
func classifyHandler(model *infer.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		picture, err := readPicture(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p, err := model.ClassifyImage(r.Context(), picture)
		switch {
		case errors.Is(err, infer.ErrInput):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			log.Print(err)
			http.Error(w, "the picture could not be classified", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			if err := json.NewEncoder(w).Encode(map[string]any{"label": p.Label, "probability": p.Probabilities[p.Class]}); err != nil {
				log.Print(err)
			}
		}
	}
}

// An HTTP handler over a model that is compiled into the program.
func Example_httpHandler() {
	model, err := infer.Parse(sidesModel)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /classify", classifyHandler(model))

	picture := image.NewGray(image.Rect(0, 0, 4, 4))
	picture.Set(0, 2, color.White)
	var upload bytes.Buffer
	if err := png.Encode(&upload, picture); err != nil {
		log.Fatal(err)
	}
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/classify", &upload))
	fmt.Print(response.Code, " ", response.Body)
	// Output: 200 {"label":"left","probability":0.7310586}
}
