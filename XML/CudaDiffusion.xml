<ServerManagerConfiguration>
  <!-- State files key on these names, and Python on these labels. Neither may change.

       A range is that of a slider; any value can be typed. The plugins fit it to the input by the
       first SliderEnd that applies to the model: it ends at the factor, times the range of Scalars
       and the spacing, each to the given power. -->
  <ProxyGroup name="filters">
    <CudaDiffusionProxy name="CudaDiffusion" class="vtkImageCudaDiffusion" label="Cuda Diffusion">
      <Documentation short_help="Smooth an image or a volume by diffusion."
                     long_help="Smooth an image or a volume by diffusion, with or without keeping its edges.">
        Cuda Diffusion smooths one point or cell array of an image or a volume, on an NVIDIA GPU or
        on the CPU. The Linear model solves the heat equation, which blurs as a Gaussian does. The other
        models remove noise and keep edges. To smooth more, raise Iterations or Diffusivity. Samples
        that are masked, hidden, invalid, not finite or marked as no data keep their values and
        exchange nothing with their neighbours.
      </Documentation>

      <InputProperty name="Input" command="SetInputConnection">
        <ProxyGroupDomain name="groups">
          <Group name="sources"/>
          <Group name="filters"/>
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkImageData"/>
        </DataTypeDomain>
        <InputArrayDomain name="any_array" attribute_type="any"/>
        <Documentation>An image or a volume, or a composite data set of them.</Documentation>
      </InputProperty>

      <!-- With no default, Python would take an array from the active source before it sets Input.
           The first value is the array's index, but ParaView also takes it for a default name: here
           it is empty, and for the other arrays it is spelled as no name is likely to be. -->
      <StringVectorProperty name="Scalars" label="Scalars" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values=";;;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          The point or cell array to diffuse, of any numeric type. Its components diffuse
          independently, except with Share Edges and in the enhancing models.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="Model" label="Model" command="SetModel"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Linear"/>
          <Entry value="1" text="Perona-Malik"/>
          <Entry value="2" text="ITK Gradient"/>
          <Entry value="3" text="ITK Curvature"/>
          <Entry value="4" text="Edge Enhancing"/>
          <Entry value="5" text="Coherence Enhancing"/>
          <Entry value="6" text="VTK Threshold"/>
        </EnumerationDomain>
        <Documentation>
          Linear blurs everything alike. Perona-Malik smooths regions and keeps the edges between
          them. Edge Enhancing also smooths along the edges, and Coherence Enhancing only along
          lines, which it joins. ITK Gradient, ITK Curvature and VTK Threshold give the results of
          ITK's and VTK's anisotropic diffusion filters.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Iterations" label="Iterations" command="SetIterations"
                         number_of_elements="1" default_values="10">
        <IntRangeDomain name="range" min="0" max="100"/>
        <Documentation>
          The number of time steps, from 0 to 10,000,000. Four times as many blur twice as far.
        </Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="Diffusivity" label="Diffusivity" command="SetDiffusivity"
                            number_of_elements="1" default_values="1">
        <DoubleRangeDomain name="range" min="0" max="10"/>
        <Documentation>
          D, the rate of diffusion. Raise it to smooth more. A D in physical units needs a Time Step
          too. For VTK Threshold it is VTK's diffusion factor, which should not be above 1.
        </Documentation>
        <Hints>
          <SliderEnd factor="1" models="6"/>
          <SliderEnd factor="10"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="TimeStep" label="Time Step" command="SetTimeStep"
                            number_of_elements="1" default_values="0">
        <DoubleRangeDomain name="range" min="0" max="1"/>
        <Documentation>
          dt, the time that one iteration covers. 0 takes half the stability limit for D = 1, or 0.2
          in the enhancing models. A dt past the limit is split into stable sub-steps.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="0 1 2 3 4 5"/>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="enabled_state" property="GaussianWidth" value="0"/>
              <PropertyWidgetDecorator type="GenericDecorator" mode="enabled_state" property="Model" value="0" inverse="1"/>
            </Expression>
          </PropertyWidgetDecorator>
          <SliderEnd factor="1" models="4 5"/>
          <SliderEnd factor="0.5" spacing="1" models="2 3"/>
          <SliderEnd factor="1" spacing="2"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="GaussianWidth" label="Gaussian Width" command="SetGaussianWidth"
                            number_of_elements="1" default_values="0">
        <DoubleRangeDomain name="range" min="0" max="20"/>
        <Documentation>
          Above 0, this sets the time step so that the blur has this standard deviation, in world
          units. From a few samples on, its kernel is close to a Gaussian.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="0"/>
          <SliderEnd factor="20" spacing="1"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="EdgeFunction" label="Edge Function" command="SetEdgeFunction"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Rational"/>
          <Entry value="1" text="Exponential"/>
          <Entry value="2" text="Tukey"/>
          <Entry value="3" text="Huber"/>
        </EnumerationDomain>
        <Documentation>
          How diffusion falls off at a slope above Contrast. Rational is the usual choice.
          Exponential and Tukey keep edges sharper. Huber never sharpens an edge.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="1"/>
        </Hints>
      </IntVectorProperty>

      <DoubleVectorProperty name="Contrast" label="Contrast" command="SetContrast"
                            number_of_elements="1" default_values="0">
        <DoubleRangeDomain name="range" min="0" max="100"/>
        <Documentation>
          K, the slope that counts as an edge, in the array's units over world units. Raise it to
          smooth across stronger edges. 0 takes it from each component of the input; Report shows
          the value.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="1"/>
          <SliderEnd factor="0.25" range="1" spacing="-1"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="Conductance" label="Conductance" command="SetConductance"
                            number_of_elements="1" default_values="1">
        <DoubleRangeDomain name="range" min="0.1" max="10"/>
        <Documentation>ITK's conductance parameter, above 0. Lower values keep more edges.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="2 3"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="ShareEdges" label="Share Edges" command="SetShareEdges"
                         number_of_elements="1" default_values="0">
        <BooleanDomain name="bool"/>
        <Documentation>
          On, all components have one map of edges, so that colours do not fringe.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="1 2"/>
        </Hints>
      </IntVectorProperty>

      <DoubleVectorProperty name="Lambda" label="Lambda" command="SetLambda"
                            number_of_elements="1" default_values="0.05">
        <DoubleRangeDomain name="range" min="0.005" max="0.5"/>
        <Documentation>
          The strength of structure that counts as an edge or a line, above 0, as a share of the
          strongest in the image. Raise it to smooth across stronger edges, or, in Coherence
          Enhancing, to follow only the clearer lines.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="NoiseScale" label="Noise Scale" command="SetNoiseScale"
                            number_of_elements="1" default_values="0.5">
        <DoubleRangeDomain name="range" min="0" max="5"/>
        <Documentation>
          The blur under which slopes are measured, from 0 to 40, in units of the smallest spacing.
          Raise it if noise passes for edges.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="FeatureScale" label="Feature Scale" command="SetFeatureScale"
                            number_of_elements="1" default_values="2">
        <DoubleRangeDomain name="range" min="0" max="10"/>
        <Documentation>
          The distance over which the direction of an edge or a line is averaged, from 0 to 40, in
          units of the smallest spacing. Raise it to bridge wider gaps.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="Conservative" label="Conservative" command="SetConservative"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>
          On keeps corners and crossings, as ITK's cEED and cCED do. Off gives its EED and CED.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </IntVectorProperty>

      <DoubleVectorProperty name="Alpha" label="Alpha" command="SetAlpha"
                            number_of_elements="1" default_values="0.01" panel_visibility="advanced">
        <DoubleRangeDomain name="range" min="0.001" max="1"/>
        <Documentation>The diffusivity that is left across an edge, from 0.001 to 1.</Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="Exponent" label="Exponent" command="SetExponent"
                            number_of_elements="1" default_values="2" panel_visibility="advanced">
        <DoubleRangeDomain name="range" min="0.5" max="8"/>
        <Documentation>
          How abruptly diffusion changes around Lambda, above 0. Raise it for a sharper change.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="AbsoluteLambda" label="Absolute Lambda" command="SetAbsoluteLambda"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>
          On, Lambda is a squared slope, in the array's units over the smallest spacing, and so does
          not depend on the strongest edge in the image.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" values="4 5"/>
        </Hints>
      </IntVectorProperty>

      <DoubleVectorProperty name="Threshold" label="Threshold" command="SetThreshold"
                            number_of_elements="1" default_values="5">
        <DoubleRangeDomain name="range" min="0" max="100"/>
        <Documentation>
          The slope from which a neighbour no longer counts, in the array's units over world units.
          Raise it to smooth across stronger edges.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="6"/>
          <SliderEnd factor="0.25" range="1" spacing="-1"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="Neighbors" label="Neighbors" command="SetNeighbors"
                         number_of_elements="3" default_values="1 1 1">
        <IntRangeDomain name="range" min="0" max="1"/>
        <Documentation>
          1 or 0 for whether the neighbours across faces, edges and corners count. A pixel has only
          edges and corners.
        </Documentation>
        <Hints>
          <ShowComponentLabels>
            <ComponentLabel component="0" label="Faces"/>
            <ComponentLabel component="1" label="Edges"/>
            <ComponentLabel component="2" label="Corners"/>
          </ShowComponentLabels>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="6"/>
        </Hints>
      </IntVectorProperty>

      <IntVectorProperty name="GradientThreshold" label="Gradient Threshold" command="SetGradientThreshold"
                         number_of_elements="1" default_values="0">
        <BooleanDomain name="bool"/>
        <Documentation>
          On, a sample moves toward all of its neighbours, unless twice its gradient is above
          Threshold. The sum of the image is then not kept.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="6"/>
        </Hints>
      </IntVectorProperty>

      <StringVectorProperty name="Report" label="Report" command="GetReport" information_only="1"
                            number_of_elements="1" default_values="" panel_visibility="default">
        <SimpleStringInformationHelper/>
        <Documentation>What the last Apply ran, or why it failed.</Documentation>
        <Hints>
          <Widget type="one_liner_wrapped"/>
        </Hints>
      </StringVectorProperty>

      <IntVectorProperty name="BoundaryX" label="Boundary X" command="SetBoundaryX"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along x. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="BoundaryY" label="Boundary Y" command="SetBoundaryY"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along y. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="BoundaryZ" label="Boundary Z" command="SetBoundaryZ"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along z. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="MaskArray" label="Mask Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000001;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is 0 or NaN keep their values and exchange nothing. It has one
          component, and lies on the points or the cells as Scalars does.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="DiffusivityArray" label="Diffusivity Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000002;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Multiplies D sample by sample; 0 makes a wall, and a negative value is an error. It lies
          on the points or the cells as Scalars does. It has one component, or, for Linear, holds a
          symmetric tensor in world axes, of 6 (XX YY ZZ XY YZ XZ) or 9. The enhancing models and
          VTK Threshold take none.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="HeldArray" label="Held Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000003;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is neither 0 nor NaN keep their values, and their neighbours feel
          them.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="SourceArray" label="Source Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000004;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          What each sample gains in a unit of time and of volume, such as heat. Negative values are
          sinks. For the Linear model.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="CapacityArray" label="Capacity Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000005;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          What it takes to raise a sample by 1, such as its heat capacity. 0 makes a wall, and a
          negative value is an error. For the Linear model.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="FaceValues" label="Face Values" command="SetFaceValues"
                            number_of_elements="6" default_values="0 0 0 0 0 0">
        <Documentation>
          The values that hold the faces of a Value boundary, half a sample beyond the outermost ones: x
          low, x high, y low, y high, z low and z high. 1e300, or NaN in Python, leaves a face insulated.
        </Documentation>
        <Hints>
          <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="Model" value="0"/>
          <ShowComponentLabels>
            <ComponentLabel component="0" label="X Low"/>
            <ComponentLabel component="1" label="X High"/>
            <ComponentLabel component="2" label="Y Low"/>
            <ComponentLabel component="3" label="Y High"/>
            <ComponentLabel component="4" label="Z Low"/>
            <ComponentLabel component="5" label="Z High"/>
          </ShowComponentLabels>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryX" value="3"/>
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryY" value="3"/>
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryZ" value="3"/>
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="Animate" label="Animate" command="SetAnimate"
                         number_of_elements="1" default_values="0">
        <BooleanDomain name="bool"/>
        <Documentation>
          Makes the output a time series, from the input at time 0, with a frame for each iteration, of
          which there may be 100000.
        </Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="TimestepValues" information_only="1" repeatable="1" panel_visibility="never">
        <TimeStepsInformationHelper/>
        <Documentation>The times of the frames, with Animate.</Documentation>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="NoDataValues" label="No Data Values" command="AddNoDataValue"
                            clean_command="ClearNoDataValues" repeat_command="1"
                            number_of_elements="0" number_of_elements_per_command="1"
                            animateable="0" panel_visibility="advanced">
        <Documentation>
          Up to 8 values that mark missing data, such as -9999. Samples that hold one, in Scalars or
          in the Diffusivity Array, keep their values and exchange nothing.
        </Documentation>
        <Hints>
          <ShowComponentLabels><ComponentLabel component="0" label="Value"/></ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="BlockSize" label="Block Size" command="SetBlockSize"
                         number_of_elements="1" default_values="0">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          Threads in a CUDA block, up to 1024, rounded up to a multiple of 32. 0 takes the fastest.
          It does not change the result.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="UseImageSpacing" label="Use Image Spacing" command="SetUseImageSpacing"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>Off takes every spacing as 1, so that lengths are in samples.</Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="AxisWeights" label="Axis Weights" command="SetAxisWeights"
                            number_of_elements="3" default_values="1 1 1" panel_visibility="advanced">
        <Documentation>Multiply D along x, y and z. 1 1 0 smooths within slices.</Documentation>
      </DoubleVectorProperty>

      <StringVectorProperty name="ResultArrayName" label="Result Array Name" command="SetResultArrayName"
                            number_of_elements="1" default_values="" panel_visibility="advanced">
        <Documentation>
          If empty, the result takes the input array's name and place. Otherwise it is added beside
          it under this name.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="OutputType" label="Output Type" command="SetOutputType"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Float"/>
          <Entry value="2" text="Double"/>
          <Entry value="3" text="Same As Input"/>
        </EnumerationDomain>
        <Documentation>
          Automatic is float for float and for integers of up to 16 bits, and double for the rest;
          8-bit colour stays 8-bit. Float and Double also set the precision of the arithmetic. Same
          As Input rounds and clamps once, at the end.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Method" label="Method" command="SetMethod"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Steps"/>
        </EnumerationDomain>
        <Documentation>
          Past 100 steps of the Linear model, Automatic reaches the same result by a convolution or
          a series, so that a wide blur costs little more than a narrow one. Steps takes every step.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Backend" label="Backend" command="SetBackend"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="CUDA"/>
          <Entry value="2" text="CPU"/>
        </EnumerationDomain>
        <Documentation>
          Automatic takes the faster one: the GPU, but the CPU for a tiny job, with no usable GPU, or
          after the GPU fails. CUDA never falls back.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Device" label="Device" command="SetDevice"
                         number_of_elements="1" default_values="-1" panel_visibility="advanced">
        <IntRangeDomain name="range" min="-1"/>
        <Documentation>
          The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one that
          is full or busy.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Transfer" label="Transfer" command="SetTransfer"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Pinned"/>
          <Entry value="1" text="Unified"/>
          <Entry value="2" text="Pageable"/>
        </EnumerationDomain>
        <Documentation>
          How data reaches the GPU. Pinned is the fastest. Unified uses managed memory, and needs
          the whole job to fit. Pageable is for hosts that limit pinned memory.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Streams" label="Streams" command="SetStreams"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          Slabs in flight between the host and the GPU. 1 turns overlap off, and 0 is automatic.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="MemoryLimit" label="Memory Limit" command="SetMemoryLimit"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          MiB of working memory, on the GPU or the CPU. A larger image goes through in slabs, with
          the same result. 0 is what is free, less a margin.
        </Documentation>
      </IntVectorProperty>

      <PropertyGroup label="Diffusion">
        <Property name="Iterations"/>
        <Property name="Diffusivity"/>
        <Property name="TimeStep"/>
        <Property name="BlockSize"/>
        <Property name="ShareEdges"/>
      </PropertyGroup>
      <PropertyGroup label="Linear">
        <Property name="GaussianWidth"/>
      </PropertyGroup>
      <PropertyGroup label="Perona-Malik">
        <Property name="EdgeFunction"/>
        <Property name="Contrast"/>
      </PropertyGroup>
      <PropertyGroup label="ITK">
        <Property name="Conductance"/>
      </PropertyGroup>
      <PropertyGroup label="Enhancing">
        <Property name="Lambda"/>
        <Property name="NoiseScale"/>
        <Property name="FeatureScale"/>
        <Property name="Conservative"/>
        <Property name="Alpha"/>
        <Property name="Exponent"/>
        <Property name="AbsoluteLambda"/>
      </PropertyGroup>
      <PropertyGroup label="VTK Threshold">
        <Property name="Threshold"/>
        <Property name="Neighbors"/>
        <Property name="GradientThreshold"/>
      </PropertyGroup>
      <PropertyGroup label="Boundaries and Walls">
        <Property name="BoundaryX"/>
        <Property name="BoundaryY"/>
        <Property name="BoundaryZ"/>
        <Property name="FaceValues"/>
        <Property name="MaskArray"/>
        <Property name="NoDataValues"/>
      </PropertyGroup>
      <PropertyGroup label="Medium and Heat">
        <Property name="DiffusivityArray"/>
        <Property name="HeldArray"/>
        <Property name="SourceArray"/>
        <Property name="CapacityArray"/>
        <Property name="Animate"/>
        <Property name="UseImageSpacing"/>
        <Property name="AxisWeights"/>
      </PropertyGroup>
      <PropertyGroup label="Output">
        <Property name="ResultArrayName"/>
        <Property name="OutputType"/>
      </PropertyGroup>
      <PropertyGroup label="Execution">
        <Property name="Method"/>
        <Property name="Backend"/>
        <Property name="Device"/>
        <Property name="Transfer"/>
        <Property name="Streams"/>
        <Property name="MemoryLimit"/>
      </PropertyGroup>

      <Hints>
        <ShowInMenu category="Smoothing" icon=":/CudaDiffusion/icon.svg"/>
      </Hints>
    </CudaDiffusionProxy>

    <!-- Each repeats what it shares with the proxy above, since ParaView loads each proxy of a Python
         plugin by itself. -->
    <CudaDiffusionProxy name="CudaDenoise" class="vtkImageCudaDenoise" label="Cuda Denoise">
      <Documentation short_help="Remove noise from an image or a volume."
                     long_help="Remove noise from an image or a volume and keep its edges, with no setting to tune.">
        Cuda Denoise removes noise from one point or cell array of an image or a volume, on an NVIDIA
        GPU or on the CPU. It measures the noise, and smooths along edges for as long as that brings
        the image nearer to a clean one. Fine texture passes for noise; to keep it, set Noise Level or
        lower Strength. Report gives the noise, and the settings of Cuda Diffusion that repeat the
        result.
      </Documentation>

      <InputProperty name="Input" command="SetInputConnection">
        <ProxyGroupDomain name="groups">
          <Group name="sources"/>
          <Group name="filters"/>
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkImageData"/>
        </DataTypeDomain>
        <InputArrayDomain name="any_array" attribute_type="any"/>
        <Documentation>An image or a volume, or a composite data set of them.</Documentation>
      </InputProperty>

      <StringVectorProperty name="Scalars" label="Scalars" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values=";;;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          The point or cell array to denoise, of any numeric type. Its components share their edges.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="Strength" label="Strength" command="SetStrength"
                            number_of_elements="1" default_values="1">
        <DoubleRangeDomain name="range" min="0" max="4"/>
        <Documentation>
          Multiplies the time of smoothing that the filter finds best. Raise it for a smoother
          image, and lower it to keep more detail. A value up to 100 can be typed. Changing it does
          not tune again.
        </Documentation>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="NoiseLevel" label="Noise Level" command="SetNoiseLevel"
                            number_of_elements="1" default_values="0">
        <DoubleRangeDomain name="range" min="0" max="100"/>
        <Documentation>
          The noise's standard deviation, in the array's units; for Photon Counts, that of the
          square root. 0 measures it, and fine texture then passes for noise. Report shows the
          value.
        </Documentation>
        <Hints>
          <SliderEnd factor="0.2" range="1"/>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="NoiseType" label="Noise Type" command="SetNoiseType"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Uniform"/>
          <Entry value="1" text="Photon Counts"/>
        </EnumerationDomain>
        <Documentation>
          Uniform noise has one size throughout the image. Choose Photon Counts where it grows with
          brightness, as in fluorescence microscopy and other pictures taken in little light.
        </Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="Report" label="Report" command="GetReport" information_only="1"
                            number_of_elements="1" default_values="" panel_visibility="default">
        <SimpleStringInformationHelper/>
        <Documentation>What the last Apply ran, or why it failed.</Documentation>
        <Hints>
          <Widget type="one_liner_wrapped"/>
        </Hints>
      </StringVectorProperty>

      <StringVectorProperty name="MaskArray" label="Mask Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000001;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is 0 or NaN keep their values and exchange nothing. It has one
          component, and lies on the points or the cells as Scalars does.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="NoDataValues" label="No Data Values" command="AddNoDataValue"
                            clean_command="ClearNoDataValues" repeat_command="1"
                            number_of_elements="0" number_of_elements_per_command="1"
                            animateable="0" panel_visibility="advanced">
        <Documentation>
          Up to 8 values that mark missing data, such as -9999. Samples that hold one keep their
          values and exchange nothing.
        </Documentation>
        <Hints>
          <ShowComponentLabels><ComponentLabel component="0" label="Value"/></ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="UseImageSpacing" label="Use Image Spacing" command="SetUseImageSpacing"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>Off takes every spacing as 1, so that lengths are in samples.</Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="ResultArrayName" label="Result Array Name" command="SetResultArrayName"
                            number_of_elements="1" default_values="" panel_visibility="advanced">
        <Documentation>
          If empty, the result takes the input array's name and place. Otherwise it is added beside
          it under this name.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="OutputType" label="Output Type" command="SetOutputType"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Float"/>
          <Entry value="2" text="Double"/>
          <Entry value="3" text="Same As Input"/>
        </EnumerationDomain>
        <Documentation>
          Automatic is float for float and for integers of up to 16 bits, and double for the rest;
          8-bit colour stays 8-bit. Float and Double also set the precision of the arithmetic. Same
          As Input rounds and clamps once, at the end.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Backend" label="Backend" command="SetBackend"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="CUDA"/>
          <Entry value="2" text="CPU"/>
        </EnumerationDomain>
        <Documentation>
          Automatic takes the faster one: the GPU, but the CPU for a tiny job, with no usable GPU, or
          after the GPU fails. CUDA never falls back.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Device" label="Device" command="SetDevice"
                         number_of_elements="1" default_values="-1" panel_visibility="advanced">
        <IntRangeDomain name="range" min="-1"/>
        <Documentation>
          The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one that
          is full or busy.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="MemoryLimit" label="Memory Limit" command="SetMemoryLimit"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          MiB of working memory, on the GPU or the CPU. A larger image goes through in slabs, with
          the same result. 0 is what is free, less a margin.
        </Documentation>
      </IntVectorProperty>

      <PropertyGroup label="Denoising">
        <Property name="Strength"/>
        <Property name="NoiseLevel"/>
        <Property name="NoiseType"/>
        <Property name="UseImageSpacing"/>
      </PropertyGroup>
      <PropertyGroup label="Walls">
        <Property name="MaskArray"/>
        <Property name="NoDataValues"/>
      </PropertyGroup>
      <PropertyGroup label="Output">
        <Property name="ResultArrayName"/>
        <Property name="OutputType"/>
      </PropertyGroup>
      <PropertyGroup label="Execution">
        <Property name="Backend"/>
        <Property name="Device"/>
        <Property name="MemoryLimit"/>
      </PropertyGroup>

      <Hints>
        <ShowInMenu category="Smoothing" icon=":/CudaDiffusion/denoise.svg"/>
      </Hints>
    </CudaDiffusionProxy>

    <CudaDiffusionProxy name="CudaSteadyState" class="vtkImageCudaSteadyState" label="Cuda Steady State">
      <Documentation short_help="Find the steady state of heat or of a concentration."
                     long_help="Find the state that diffusion tends to between held samples, held faces and sources, and its flux.">
        Cuda Steady State solves div(D k grad u) + S = 0 on an image or a volume, on an NVIDIA GPU or on
        the CPU. Hold something first: choose a Held Array, or set a boundary to Value or Fixed. Samples
        that are joined to nothing held keep their input. The array Flux is ready for Stream Tracer and
        Glyph.
      </Documentation>

      <InputProperty name="Input" command="SetInputConnection">
        <ProxyGroupDomain name="groups">
          <Group name="sources"/>
          <Group name="filters"/>
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkImageData"/>
        </DataTypeDomain>
        <InputArrayDomain name="any_array" attribute_type="any"/>
        <Documentation>An image or a volume, or a composite data set of them.</Documentation>
      </InputProperty>

      <StringVectorProperty name="Scalars" label="Scalars" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values=";;;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          The point or cell array that gives the values of the held samples, and that the result
          replaces.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="HeldArray" label="Held Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000003;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is neither 0 nor NaN keep their values, and their neighbours feel
          them.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="BoundaryX" label="Boundary X" command="SetBoundaryX"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along x. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="BoundaryY" label="Boundary Y" command="SetBoundaryY"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along y. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="BoundaryZ" label="Boundary Z" command="SetBoundaryZ"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Insulated"/>
          <Entry value="1" text="Fixed"/>
          <Entry value="2" text="Periodic"/>
          <Entry value="3" text="Value"/>
        </EnumerationDomain>
        <Documentation>
          The ends along z. Insulated lets nothing out, Fixed holds the outermost samples at their
          values, and Periodic joins the ends. Value holds them at Face Values, in linear diffusion.
        </Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="FaceValues" label="Face Values" command="SetFaceValues"
                            number_of_elements="6" default_values="0 0 0 0 0 0">
        <Documentation>
          The values that hold the faces of a Value boundary, half a sample beyond the outermost ones: x
          low, x high, y low, y high, z low and z high. 1e300, or NaN in Python, leaves a face insulated.
        </Documentation>
        <Hints>
          <ShowComponentLabels>
            <ComponentLabel component="0" label="X Low"/>
            <ComponentLabel component="1" label="X High"/>
            <ComponentLabel component="2" label="Y Low"/>
            <ComponentLabel component="3" label="Y High"/>
            <ComponentLabel component="4" label="Z Low"/>
            <ComponentLabel component="5" label="Z High"/>
          </ShowComponentLabels>
          <PropertyWidgetDecorator type="CompositeDecorator">
            <Expression type="or">
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryX" value="3"/>
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryY" value="3"/>
              <PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="BoundaryZ" value="3"/>
            </Expression>
          </PropertyWidgetDecorator>
        </Hints>
      </DoubleVectorProperty>

      <StringVectorProperty name="Report" label="Report" command="GetReport" information_only="1"
                            number_of_elements="1" default_values="" panel_visibility="default">
        <SimpleStringInformationHelper/>
        <Documentation>What the last Apply ran, or why it failed.</Documentation>
        <Hints>
          <Widget type="one_liner_wrapped"/>
        </Hints>
      </StringVectorProperty>

      <DoubleVectorProperty name="Diffusivity" label="Diffusivity" command="SetDiffusivity"
                            number_of_elements="1" default_values="1">
        <DoubleRangeDomain name="range" min="0"/>
        <Documentation>
          D, above 0. It scales the flux, and the effect of sources.
        </Documentation>
      </DoubleVectorProperty>

      <StringVectorProperty name="DiffusivityArray" label="Diffusivity Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000002;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Multiplies D sample by sample; 0 makes a wall, and a negative value is an error. It has one
          component.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="SourceArray" label="Source Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000004;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          What each sample gains in a unit of time and of volume, such as heat. Negative values are
          sinks.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="MaskArray" label="Mask Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000001;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is 0 or NaN keep their values and exchange nothing. It has one
          component, and lies on the points or the cells as Scalars does.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="NoDataValues" label="No Data Values" command="AddNoDataValue"
                            clean_command="ClearNoDataValues" repeat_command="1"
                            number_of_elements="0" number_of_elements_per_command="1"
                            animateable="0" panel_visibility="advanced">
        <Documentation>
          Up to 8 values that mark missing data, such as -9999. Samples that hold one keep their
          values and exchange nothing.
        </Documentation>
        <Hints>
          <ShowComponentLabels><ComponentLabel component="0" label="Value"/></ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="UseImageSpacing" label="Use Image Spacing" command="SetUseImageSpacing"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>Off takes every spacing as 1, so that lengths are in samples.</Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="AxisWeights" label="Axis Weights" command="SetAxisWeights"
                            number_of_elements="3" default_values="1 1 1" panel_visibility="advanced">
        <Documentation>
          Multiply D along x, y and z.
        </Documentation>
      </DoubleVectorProperty>

      <DoubleVectorProperty name="Tolerance" label="Tolerance" command="SetTolerance"
                            number_of_elements="1" default_values="0.0001">
        <DoubleRangeDomain name="range" min="0"/>
        <Documentation>
          The error that is allowed, as a share of the solution's range.
        </Documentation>
      </DoubleVectorProperty>

      <IntVectorProperty name="ComputeFlux" label="Compute Flux" command="SetComputeFlux"
                         number_of_elements="1" default_values="1">
        <BooleanDomain name="bool"/>
        <Documentation>
          Adds the vector array Flux, -D k grad u, in world axes.
        </Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="ResultArrayName" label="Result Array Name" command="SetResultArrayName"
                            number_of_elements="1" default_values="" panel_visibility="advanced">
        <Documentation>
          If empty, the result takes the input array's name and place. Otherwise it is added beside
          it under this name.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="OutputType" label="Output Type" command="SetOutputType"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Float"/>
          <Entry value="2" text="Double"/>
          <Entry value="3" text="Same As Input"/>
        </EnumerationDomain>
        <Documentation>
          Automatic is float for float and for integers of up to 16 bits, and double for the rest;
          8-bit colour stays 8-bit. Float and Double also set the precision of the arithmetic. Same
          As Input rounds and clamps once, at the end.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Backend" label="Backend" command="SetBackend"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="CUDA"/>
          <Entry value="2" text="CPU"/>
        </EnumerationDomain>
        <Documentation>
          Automatic takes the faster one: the GPU, but the CPU for a tiny job, with no usable GPU, or
          after the GPU fails. CUDA never falls back.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Device" label="Device" command="SetDevice"
                         number_of_elements="1" default_values="-1" panel_visibility="advanced">
        <IntRangeDomain name="range" min="-1"/>
        <Documentation>
          The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one that
          is full or busy.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="MemoryLimit" label="Memory Limit" command="SetMemoryLimit"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          MiB of working memory, on the GPU or the CPU. The solver needs all of its fields at once, and
          is refused if they do not fit. 0 is what is free, less a margin.
        </Documentation>
      </IntVectorProperty>

      <PropertyGroup label="What Is Held">
        <Property name="HeldArray"/>
        <Property name="BoundaryX"/>
        <Property name="BoundaryY"/>
        <Property name="BoundaryZ"/>
        <Property name="FaceValues"/>
      </PropertyGroup>
      <PropertyGroup label="Medium">
        <Property name="Diffusivity"/>
        <Property name="DiffusivityArray"/>
        <Property name="SourceArray"/>
        <Property name="MaskArray"/>
        <Property name="NoDataValues"/>
        <Property name="UseImageSpacing"/>
        <Property name="AxisWeights"/>
      </PropertyGroup>
      <PropertyGroup label="Output">
        <Property name="Tolerance"/>
        <Property name="ComputeFlux"/>
        <Property name="ResultArrayName"/>
        <Property name="OutputType"/>
      </PropertyGroup>
      <PropertyGroup label="Execution">
        <Property name="Backend"/>
        <Property name="Device"/>
        <Property name="MemoryLimit"/>
      </PropertyGroup>

      <Hints>
        <ShowInMenu category="Transport" icon=":/CudaDiffusion/steady.svg"/>
      </Hints>
    </CudaDiffusionProxy>

    <CudaDiffusionProxy name="CudaTortuosity" class="vtkImageCudaTortuosity" label="Cuda Tortuosity">
      <Documentation short_help="Measure the tortuosity of a segmented sample."
                     long_help="Measure the porosity, the effective diffusivity and the tortuosity of a segmented sample.">
        Cuda Tortuosity holds one face of a segmented sample at 1 and the opposite one at 0, and
        measures what diffuses through it, on an NVIDIA GPU or on the CPU. Report and the field data
        give the porosity, the effective diffusivity and the tortuosity. It adds the arrays
        Concentration and Flux.
      </Documentation>

      <InputProperty name="Input" command="SetInputConnection">
        <ProxyGroupDomain name="groups">
          <Group name="sources"/>
          <Group name="filters"/>
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkImageData"/>
        </DataTypeDomain>
        <InputArrayDomain name="any_array" attribute_type="any"/>
        <Documentation>An image or a volume, or a composite data set of them.</Documentation>
      </InputProperty>

      <StringVectorProperty name="Scalars" label="Scalars" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values=";;;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          The point or cell array of labels, or of diffusivities. It has one component.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="Axis" label="Axis" command="SetAxis"
                         number_of_elements="1" default_values="0">
        <EnumerationDomain name="enum">
          <Entry value="0" text="X"/>
          <Entry value="1" text="Y"/>
          <Entry value="2" text="Z"/>
          <Entry value="3" text="All"/>
        </EnumerationDomain>
        <Documentation>
          The direction of the flow. With All, the names of the arrays end in their axis.
        </Documentation>
      </IntVectorProperty>

      <DoubleVectorProperty name="Phases" label="Phases" command="AddPhase" clean_command="ClearPhases"
                            repeat_command="1" number_of_elements="0" number_of_elements_per_command="2"
                            animateable="0">
        <Documentation>
          Up to 64 pairs of a label and its diffusivity; other labels are solid. With none, an integer
          array conducts with 1 wherever it is not 0, and a real one holds the diffusivities.
        </Documentation>
        <Hints>
          <ShowComponentLabels>
            <ComponentLabel component="0" label="Label"/>
            <ComponentLabel component="1" label="Diffusivity"/>
          </ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <StringVectorProperty name="MaskArray" label="Mask Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000001;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is 0 or NaN are solid.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="NoDataValues" label="No Data Values" command="AddNoDataValue"
                            clean_command="ClearNoDataValues" repeat_command="1"
                            number_of_elements="0" number_of_elements_per_command="1"
                            animateable="0" panel_visibility="advanced">
        <Documentation>
          Up to 8 values that mark missing data. Samples that hold one are solid.
        </Documentation>
        <Hints>
          <ShowComponentLabels><ComponentLabel component="0" label="Value"/></ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <IntVectorProperty name="UseImageSpacing" label="Use Image Spacing" command="SetUseImageSpacing"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>Off takes every spacing as 1, so that lengths are in samples.</Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="Report" label="Report" command="GetReport" information_only="1"
                            number_of_elements="1" default_values="" panel_visibility="default">
        <SimpleStringInformationHelper/>
        <Documentation>What the last Apply ran, or why it failed.</Documentation>
        <Hints>
          <Widget type="one_liner_wrapped"/>
        </Hints>
      </StringVectorProperty>

      <IntVectorProperty name="OutputType" label="Output Type" command="SetOutputType"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Float"/>
          <Entry value="2" text="Double"/>
          <Entry value="3" text="Same As Input"/>
        </EnumerationDomain>
        <Documentation>
          Of the arrays that are added. Double, or an input in double, makes them double; otherwise they
          are float.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Backend" label="Backend" command="SetBackend"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="CUDA"/>
          <Entry value="2" text="CPU"/>
        </EnumerationDomain>
        <Documentation>
          Automatic takes the faster one: the GPU, but the CPU for a tiny job, with no usable GPU, or
          after the GPU fails. CUDA never falls back.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Device" label="Device" command="SetDevice"
                         number_of_elements="1" default_values="-1" panel_visibility="advanced">
        <IntRangeDomain name="range" min="-1"/>
        <Documentation>
          The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one that
          is full or busy.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="MemoryLimit" label="Memory Limit" command="SetMemoryLimit"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          MiB of working memory, on the GPU or the CPU. The solver needs all of its fields at once, and
          is refused if they do not fit. 0 is what is free, less a margin.
        </Documentation>
      </IntVectorProperty>

      <PropertyGroup label="Sample">
        <Property name="Axis"/>
        <Property name="Phases"/>
        <Property name="MaskArray"/>
        <Property name="NoDataValues"/>
        <Property name="UseImageSpacing"/>
      </PropertyGroup>
      <PropertyGroup label="Output">
        <Property name="OutputType"/>
      </PropertyGroup>
      <PropertyGroup label="Execution">
        <Property name="Backend"/>
        <Property name="Device"/>
        <Property name="MemoryLimit"/>
      </PropertyGroup>

      <Hints>
        <ShowInMenu category="Transport" icon=":/CudaDiffusion/tortuosity.svg"/>
      </Hints>
    </CudaDiffusionProxy>

    <CudaDiffusionProxy name="CudaFillHoles" class="vtkImageCudaFillHoles" label="Cuda Fill Holes">
      <Documentation short_help="Fill the samples that have no data."
                     long_help="Fill the samples of an image or a volume that have no data, smoothly from those that have.">
        Cuda Fill Holes gives the samples with no data the steady state between the others, which stay
        as they are, on an NVIDIA GPU or on the CPU. A hole is NaN, one of No Data Values, invalid after
        Resample To Image, or set in Hole Array. Filled samples become valid.
      </Documentation>

      <InputProperty name="Input" command="SetInputConnection">
        <ProxyGroupDomain name="groups">
          <Group name="sources"/>
          <Group name="filters"/>
        </ProxyGroupDomain>
        <DataTypeDomain name="input_type">
          <DataType value="vtkImageData"/>
        </DataTypeDomain>
        <InputArrayDomain name="any_array" attribute_type="any"/>
        <Documentation>An image or a volume, or a composite data set of them.</Documentation>
      </InputProperty>

      <StringVectorProperty name="Scalars" label="Scalars" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values=";;;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          The point or cell array to fill, of any numeric type.
        </Documentation>
      </StringVectorProperty>

      <DoubleVectorProperty name="NoDataValues" label="No Data Values" command="AddNoDataValue"
                            clean_command="ClearNoDataValues" repeat_command="1"
                            number_of_elements="0" number_of_elements_per_command="1"
                            animateable="0">
        <Documentation>
          Up to 8 values that mark a hole, such as -9999.
        </Documentation>
        <Hints>
          <ShowComponentLabels><ComponentLabel component="0" label="Value"/></ShowComponentLabels>
        </Hints>
      </DoubleVectorProperty>

      <StringVectorProperty name="HoleArray" label="Hole Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000006;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is neither 0 nor NaN are holes, whatever they hold.
        </Documentation>
      </StringVectorProperty>

      <StringVectorProperty name="MaskArray" label="Mask Array" command="SetInputArrayToProcess"
                            number_of_elements="5" element_types="0 0 0 0 2" animateable="0"
                            default_values="00000000001;0;0;0;None" default_values_delimiter=";">
        <ArrayListDomain name="array_list" attribute_type="Scalars" input_domain_name="any_array"
                         none_string="None">
          <RequiredProperties>
            <Property name="Input" function="Input"/>
          </RequiredProperties>
        </ArrayListDomain>
        <Documentation>
          Samples where this array is 0 or NaN, such as land, are neither filled nor used.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="UseImageSpacing" label="Use Image Spacing" command="SetUseImageSpacing"
                         number_of_elements="1" default_values="1" panel_visibility="advanced">
        <BooleanDomain name="bool"/>
        <Documentation>Off takes every spacing as 1, so that lengths are in samples.</Documentation>
      </IntVectorProperty>

      <StringVectorProperty name="Report" label="Report" command="GetReport" information_only="1"
                            number_of_elements="1" default_values="" panel_visibility="default">
        <SimpleStringInformationHelper/>
        <Documentation>What the last Apply ran, or why it failed.</Documentation>
        <Hints>
          <Widget type="one_liner_wrapped"/>
        </Hints>
      </StringVectorProperty>

      <StringVectorProperty name="ResultArrayName" label="Result Array Name" command="SetResultArrayName"
                            number_of_elements="1" default_values="" panel_visibility="advanced">
        <Documentation>
          If empty, the result takes the input array's name and place. Otherwise it is added beside
          it under this name.
        </Documentation>
      </StringVectorProperty>

      <IntVectorProperty name="OutputType" label="Output Type" command="SetOutputType"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="Float"/>
          <Entry value="2" text="Double"/>
          <Entry value="3" text="Same As Input"/>
        </EnumerationDomain>
        <Documentation>
          Automatic is float for float and for integers of up to 16 bits, and double for the rest;
          8-bit colour stays 8-bit. Float and Double also set the precision of the arithmetic. Same
          As Input rounds and clamps once, at the end.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Backend" label="Backend" command="SetBackend"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <EnumerationDomain name="enum">
          <Entry value="0" text="Automatic"/>
          <Entry value="1" text="CUDA"/>
          <Entry value="2" text="CPU"/>
        </EnumerationDomain>
        <Documentation>
          Automatic takes the faster one: the GPU, but the CPU for a tiny job, with no usable GPU, or
          after the GPU fails. CUDA never falls back.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="Device" label="Device" command="SetDevice"
                         number_of_elements="1" default_values="-1" panel_visibility="advanced">
        <IntRangeDomain name="range" min="-1"/>
        <Documentation>
          The GPU's index. -1 spreads the MPI ranks of a node over its GPUs, and passes over one that
          is full or busy.
        </Documentation>
      </IntVectorProperty>

      <IntVectorProperty name="MemoryLimit" label="Memory Limit" command="SetMemoryLimit"
                         number_of_elements="1" default_values="0" panel_visibility="advanced">
        <IntRangeDomain name="range" min="0"/>
        <Documentation>
          MiB of working memory, on the GPU or the CPU. The solver needs all of its fields at once, and
          is refused if they do not fit. 0 is what is free, less a margin.
        </Documentation>
      </IntVectorProperty>

      <PropertyGroup label="Holes">
        <Property name="NoDataValues"/>
        <Property name="HoleArray"/>
        <Property name="MaskArray"/>
        <Property name="UseImageSpacing"/>
      </PropertyGroup>
      <PropertyGroup label="Output">
        <Property name="ResultArrayName"/>
        <Property name="OutputType"/>
      </PropertyGroup>
      <PropertyGroup label="Execution">
        <Property name="Backend"/>
        <Property name="Device"/>
        <Property name="MemoryLimit"/>
      </PropertyGroup>

      <Hints>
        <ShowInMenu category="Smoothing" icon=":/CudaDiffusion/fill.svg"/>
      </Hints>
    </CudaDiffusionProxy>
  </ProxyGroup>
</ServerManagerConfiguration>
