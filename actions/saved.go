package actions

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ballast/actions/internal/plainjson"
	"ballast/cluster"
)

// savedVersion is the format of a plan file.
const savedVersion = 1

// SavedPlan is a whole operation, with the state of the cluster that it was made from. The partitions and settings
// that it changes have their earlier state in the plan itself.
type SavedPlan struct {
	PlannedAt time.Time     `json:"planned_at,omitzero"`
	Summary   []string      `json:"summary"` // the title and the steps, for whoever reviews the file
	Brokers   []BrokerState `json:"brokers"`
	Plan      *Plan         `json:"plan"`
}

// BrokerState is a broker as a plan found it.
type BrokerState struct {
	ID      cluster.BrokerID `json:"id"`
	Rack    string           `json:"rack,omitempty"`
	Running bool             `json:"running"`
}

func brokerStates(s *cluster.Snapshot) []BrokerState {
	states := make([]BrokerState, len(s.Brokers))
	for i := range s.Brokers {
		states[i] = BrokerState{s.Brokers[i].ID, s.Brokers[i].Rack, s.Brokers[i].Alive}
	}
	return states
}

type planFile struct {
	Version int `json:"version"`
	// Sum is of the plan's canonical form (RFC 8785), so the file's layout may change, but not what it says.
	Sum  string          `json:"sha256"`
	Plan json.RawMessage `json:"ballast_plan"`
}

func sumOf(plan json.RawMessage) (string, error) {
	canonical := jsontext.Value(bytes.Clone(plan))
	err := canonical.Canonicalize()
	return fmt.Sprintf("%x", sha256.Sum256(canonical)), err
}

// Save writes the plan as a file for ParseSavedPlan.
func (p *Plan) Save(w io.Writer) error {
	plan, err := json.Marshal(SavedPlan{p.PlannedAt, append([]string{p.Title}, p.DescribeSteps()...), p.Brokers, p})
	if err != nil {
		return err
	}
	sum, err := sumOf(plan)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(planFile{savedVersion, sum, plan})
}

// IsSavedPlan reports text that sets out to be a plan file.
func IsSavedPlan(text []byte) bool {
	const key = `"ballast_plan"`
	return bytes.Contains(text, []byte(key)) && regexp.MustCompile(key+`\s*:`).Match(text)
}

// ParseSavedPlan reads a plan file.
func ParseSavedPlan(text []byte) (*SavedPlan, error) {
	const saveAgain = "save the plan again with --dry-run -o plan"
	var file planFile
	err := json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:min(syntax.Offset, int64(len(text)))], []byte("\n"))
		return nil, fmt.Errorf("line %d: this plan file is cut short, or has more than the plan in it (%s): %s", line, cluster.Plain(err.Error()), saveAgain)
	}
	if file.Version > savedVersion {
		return nil, fmt.Errorf("this plan file has version %d, and this ballast reads up to version %d: upgrade ballast", file.Version, savedVersion)
	}
	if err != nil || file.Version < 1 {
		return nil, errors.New(`this plan file does not have a "version", a "sha256" and a "ballast_plan" as ballast writes them: ` + saveAgain)
	}
	if sum, err := sumOf(file.Plan); err != nil || sum != file.Sum {
		return nil, errors.New("this plan was edited after it was saved, so it does not match its sha256: " + saveAgain)
	}
	var saved SavedPlan
	decoder := json.NewDecoder(bytes.NewReader(plainjson.Clean(file.Plan)))
	decoder.DisallowUnknownFields() // a choice or a step that is not understood must not be left out
	if err := decoder.Decode(&saved); err != nil {
		return nil, fmt.Errorf("this ballast does not understand all of this plan (%s): apply it with the release that saved it", cluster.Plain(err.Error()))
	}
	if saved.Plan == nil || saved.Plan.Refused() {
		return nil, errors.New("this file holds no plan that passed its checks: " + saveAgain)
	}
	if err := saved.Plan.Validate(); err != nil {
		return nil, fmt.Errorf("this plan is not valid: %w", err)
	}
	return &saved, nil
}

// Validate says what is wrong with a plan that has been read back, whatever the cluster.
func (p *Plan) Validate() error {
	if err := p.Request.Validate(); err != nil {
		return err
	}
	return validateAssignments(p.Assignments())
}
